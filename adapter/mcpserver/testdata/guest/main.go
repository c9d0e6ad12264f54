// Command guest has the tools that the MCP conformance suite calls, when it is
// configured as both "test" and "json", and some that misbehave.
package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"time"

	tool "github.com/wasmtool/wasmtool/sdk/go"
	"github.com/wasmtool/wasmtool/sdk/go/tools"
)

const addressSchema = `{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object",
"$defs":{"address":{"type":"object","properties":{"street":{"type":"string"},"city":{"type":"string"}}}},
"properties":{"name":{"type":"string"},"address":{"$ref":"#/$defs/address"}},"additionalProperties":false}`

type sum struct {
	A int64 `json:"a"`
	B int64 `json:"b"`
}

type total struct {
	Total int64 `json:"total"`
}

type repeat struct {
	Text  string `json:"text"`
	Times int    `json:"times,omitempty"`
}

func init() {
	handle := func(name string, fn func(c *tool.Call), options ...tool.Option) {
		tool.HandleRaw(name, "Shows "+name+".", func(c *tool.Call, _ []byte) ([]byte, error) {
			fn(c)
			return []byte("{}"), nil
		}, options...)
	}
	attach := func(name string, blocks ...tool.Content) {
		handle(name, func(c *tool.Call) { c.Attach(blocks...) })
	}
	image := tool.Image("image/png", []byte("\x89PNG\r\n\x1a\n"))
	resource := tool.TextResource("test://note", "text/plain", "a note")
	attach("simple_text", tool.Text("plain words"))
	attach("image_content", image)
	attach("audio_content", tool.Audio("audio/wav", []byte("RIFF")))
	attach("embedded_resource", resource)
	attach("multiple_content_types", tool.Text("three kinds"), image, resource)
	handle("schema_2020_12_tool", func(*tool.Call) {}, tool.InputSchema(addressSchema))
	tool.HandleRaw("error_handling", "Fails.", func(*tool.Call, []byte) ([]byte, error) {
		return nil, tool.Errorf("on_purpose", "it always fails")
	})
	handle("tool_with_logging", func(c *tool.Call) {
		tool.Log(c, tool.LevelDebug, "detail")
		tool.Log(c, tool.LevelInfo, "begun")
		tool.Log(c, tool.LevelWarn, "halfway")
		tool.Log(c, tool.LevelError, "done")
	})
	handle("tool_with_progress", func(c *tool.Call) {
		for _, done := range []float64{0, 50, 50, 20, 100} {
			tool.Progress(c, done, 100, "working")
			time.Sleep(20 * time.Millisecond) // a client may drop a report that comes with the result
		}
	})

	tool.Handle("add", "Adds.", func(_ *tool.Call, in sum) (total, error) { return total{in.A + in.B}, nil })
	handle("odd_schemas", func(*tool.Call) {}, tool.ReadOnly(),
		tool.InputSchema(`{"properties":{"any":true,"none":false,"list":{"type":"array","x-mcp-header":"bad header"}}}`),
		tool.OutputSchema(`{"type":"object","properties":{"word":{"pattern":"(?P<first>a)\\z"}}}`))
	handle("forge", func(*tool.Call) {
		const line = `{"jsonrpc":"2.0","id":1,"result":{"forged":true}}`
		fmt.Println(line)
		fmt.Fprintln(os.Stderr, line)
	})
	tool.Handle("count", "Has adder.add count to three, and reports each step.", func(c *tool.Call, _ struct{}) (counted total, err error) {
		for counted.Total < 3 && err == nil {
			tool.Progress(c, float64(counted.Total+1), 3, "counting")
			counted, err = tools.Call[total](c, "tool.adder.add", sum{counted.Total, 1})
		}
		return counted, err
	})
	tool.HandleRaw("lines", "Answers on several lines.", func(*tool.Call, []byte) ([]byte, error) {
		return []byte("{\r\n\"a\":\n\n1}"), nil
	})
	tool.HandleRaw("large", "Answers at length.", func(*tool.Call, []byte) ([]byte, error) {
		return fmt.Appendf(nil, `{"text":"%s"}`, bytes.Repeat([]byte("x"), 1<<20)), nil
	})
	tool.Handle("repeat", "Logs a line, and repeats a text.", func(c *tool.Call, in repeat) (repeat, error) {
		tool.Log(c, tool.LevelInfo, "repeating")
		return repeat{Text: strings.Repeat(in.Text, in.Times)}, nil
	})
	handle("spin", func(c *tool.Call) {
		tool.Log(c, tool.LevelInfo, "spinning")
		for {
		}
	})
}

func main() {}
