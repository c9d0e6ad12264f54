// The conformance tool in Go.
package main

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/wasmtool/wasmtool/abi"
	tool "github.com/wasmtool/wasmtool/sdk/go"
	"github.com/wasmtool/wasmtool/sdk/go/catalog"
	"github.com/wasmtool/wasmtool/sdk/go/kv"
	"github.com/wasmtool/wasmtool/sdk/go/toolhttp"
	"github.com/wasmtool/wasmtool/sdk/go/tools"
)

//go:wasmimport wasmtool_v1 host.mirror
func importMirror(request unsafe.Pointer, size uint32) uint32

var mirror = tool.HostFunc{Name: "host.mirror", Import: importMirror}

type (
	object = map[string]any
	text   struct {
		Text string `json:"text,omitempty"`
	}
	values struct {
		Text  string  `json:"text"`
		Whole int64   `json:"whole"`
		Real  float64 `json:"real"`
		Flag  bool    `json:"flag"`
		List  []int64 `json:"list"`
	}
)

var setUps, calls int

func init() {
	tool.WarmUp(warm)
	setUps++
	tool.Describe(tool.Info{Name: "conformance", Version: "1.2.3", Description: "Shows what an SDK does."})
	echo := func(_ *tool.Call, args []byte) ([]byte, error) { return args, nil }
	tool.HandleRaw("echo", "Returns its arguments.", echo, tool.ReadOnly())
	tool.HandleRaw(`odd"\é`, "", echo)
	tool.Handle("typed", "", func(_ *tool.Call, in values) (values, error) { return in, nil })
	tool.Handle("fail", "", fail)
	tool.Handle("panic", "", func(_ *tool.Call, in text) (object, error) { panic(in.Text) })
	tool.Handle("report", "", report)
	tool.Handle("content", "", content)
	tool.Handle("system", "", system)
	tool.Handle("state", "", state)
	tool.Handle("catalog", "", readCatalog)
	tool.Handle("questions", "", askCatalog)
	tool.Handle("kv", "", useStore)
	tool.Handle("http", "", fetchAndPost)
	tool.HandleRaw("host", "", mirror.Call)
	tool.HandleRaw("tools", "", callTools)
	tool.HandleRaw("tool_code", "", toolCode)
}

func fail(c *tool.Call, in text) (object, error) {
	c.Attach(tool.Text("dropped"))
	switch in.Text {
	case "input":
		return nil, tool.InvalidInput("no good")
	case "plain":
		return nil, errors.New("no good")
	}
	return nil, tool.Errorf(in.Text, "no good")
}

func report(c *tool.Call, in text) (object, error) {
	for _, level := range []tool.Level{tool.LevelDebug, tool.LevelInfo, tool.LevelWarn, tool.LevelError} {
		tool.Log(c, level, in.Text)
	}
	tool.Progress(c, 0.5, 0, "")
	tool.Progress(c, 2, 4, in.Text)
	return nil, nil
}

func content(c *tool.Call, in text) (object, error) {
	c.Attach(tool.Text(in.Text), tool.Image("image/png", []byte{0xff}), tool.Audio("audio/wav", []byte{0xff, 0}),
		tool.TextResource("file:///a", "", in.Text), tool.BlobResource("file:///b", "font/ttf", []byte{0xff, 0, 1}),
		tool.ResourceLink("file:///c", "text/csv", "c"))
	return nil, nil
}

var warmed string

func warm(c *tool.Call) {
	_, err := mirror.Call(c, nil)
	code, _, _ := strings.Cut(err.Error(), ":")
	warmed += strconv.Itoa(setUps) + " " + code
	if os.Getenv("DRAW") != "" {
		rand.Uint64()
	}
}

func system(*tool.Call, text) (object, error) {
	return object{"random": strconv.FormatUint(rand.Uint64(), 10), "seconds": time.Now().Unix(), "units": os.Getenv("UNITS"), "warmed": warmed}, nil
}

func state(*tool.Call, text) (object, error) {
	calls++
	return object{"setUps": setUps, "calls": calls}, nil
}

func readCatalog(c *tool.Call, in text) (object, error) {
	page, err := catalog.Search(c, catalog.Query{
		Text: in.Text, Service: "ORDERS", Verdict: "known", RuleName: "db", Since: "2020-01-01T00:00:00Z", OrderBy: "last_seen_desc", Limit: 1,
	})
	if err != nil {
		return nil, err
	}
	pattern, _, err := catalog.Get(c, page.Patterns[0].ID)
	if err != nil {
		return nil, err
	}
	_, found, err := catalog.Get(c, "absent")
	if err != nil {
		return nil, err
	}
	all, err := catalog.Services(c, "")
	if err != nil {
		return nil, err
	}
	named, err := catalog.Services(c, "orders")
	if err != nil {
		return nil, err
	}
	return object{"total": page.TotalMatched, "pattern": pattern, "absent": !found, "services": len(all), "service": named[0]}, nil
}

func askCatalog(c *tool.Call, in text) (object, error) {
	query := catalog.Query{Until: "2025-08-01T00:00:00Z", FirstSeenSince: "2020-01-01T00:00:00Z", Limit: 1}
	first, errFirst := catalog.Search(c, query)
	query.Cursor = first.NextCursor
	second, errSecond := catalog.Search(c, query)
	none, errNone := catalog.Search(c, catalog.Query{Tag: "absent", Hint: true})
	fitting, errMatch := catalog.Match(c, catalog.MatchQuery{Line: in.Text, Service: "billing", Limit: 1})
	services, errServices := catalog.ListServices(c, catalog.ServiceQuery{Limit: 1})
	rest, errRest := catalog.ListServices(c, catalog.ServiceQuery{Cursor: services.NextCursor})
	named, errNamed := catalog.ListServices(c, catalog.ServiceQuery{Text: "BILL"})
	if err := errors.Join(errFirst, errSecond, errNone, errMatch, errServices, errRest, errNamed); err != nil {
		return nil, err
	}
	return object{"second": second.Patterns[0].ID, "last": second.NextCursor == "", "hint": none.Hint,
		"match": fitting[0].ID, "service": rest.Services[0].Name, "named": named.TotalMatched}, nil
}

func useStore(c *tool.Call, in text) (object, error) {
	value, found, err := kv.Get[json.RawMessage](c, in.Text)
	if err == nil && found {
		if err = kv.Set(c, "copy", value); err == nil {
			err = kv.Delete(c, in.Text)
		}
	}
	if err != nil {
		return nil, err
	}
	page, err := kv.List(c, "p", "p1")
	return object{"found": found, "keys": page.Keys, "more": page.More}, err
}

func fetchAndPost(c *tool.Call, in text) (object, error) {
	query := strings.ReplaceAll(url.QueryEscape(in.Text), "+", "%20")
	got, err := toolhttp.Do(c, toolhttp.Request{Method: "GET", URL: "https://example.com/?q=" + query})
	if err != nil {
		return nil, err
	}
	_, err = toolhttp.Do(c, toolhttp.Request{
		Method: "POST", URL: "https://example.com/", Header: map[string]string{"x-kind": got.Header("X-Kind")}, Body: got.Body, NoRedirects: true,
	})
	return object{"status": got.Status}, err
}

func callTools(c *tool.Call, args []byte) ([]byte, error) {
	listed, err := tools.List(c)
	if err != nil {
		return nil, err
	}
	one, err := tools.Call[json.RawMessage](c, listed[0].Uses, json.RawMessage(args))
	if err != nil {
		return nil, err
	}
	many, err := tools.CallMany[json.RawMessage](c, tools.Request{Uses: "tool.bare.state"}, tools.Request{Uses: listed[0].Uses, With: one})
	if err != nil {
		return nil, err
	}
	code, _, _ := strings.Cut(many[0].Err.Error(), ":")
	return json.Marshal(object{"listed": len(listed), "description": listed[0].Description, "refused": code, "echoed": many[1].Output})
}

func toolCode(c *tool.Call, args []byte) ([]byte, error) {
	_, err := tools.Call[object](c, "tool.bare.fail", json.RawMessage(args))
	failure, _ := errors.AsType[*abi.Error](err)
	return json.Marshal(object{"toolCode": failure.ToolCode})
}

func main() {}
