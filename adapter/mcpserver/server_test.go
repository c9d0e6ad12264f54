package mcpserver

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/guests"
	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/engine/wazero"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

func listed(t *testing.T, session *mcp.ClientSession) map[string]*mcp.Tool {
	byName := map[string]*mcp.Tool{}
	for _, tool := range must(session.ListTools(t.Context(), nil)).Tools {
		byName[tool.Name] = tool
	}
	return byName
}

func TestListAndCall(t *testing.T) {
	reg := newRegistry(t, tools{"broken": {Module: []byte("not wasm")}, "stub": {Type: "mock"}})
	onEachLink(t, func(t *testing.T, l link) {
		session := l.connect(t, New(reg, Options{}), nil)
		all := listed(t, session)
		wantIn(t, asJSON(all["test_add"]), `"description":"Adds."`, `"required":["a","b"]`, `"required":["total"]`)
		wantIn(t, asJSON(all["test_odd_schemas"]), `"any":{}`, `"type":"object"`)

		result := call(t, session, "test_add", `{"a":9007199254740992,"b":"1"}`)
		if textOf(result) != `{"total":9007199254740993}` || result.StructuredContent == nil || result.IsError {
			t.Errorf("got %s", asJSON(result))
		}
		wantIn(t, asJSON(call(t, session, "test_multiple_content_types", "{}").Content),
			`[{"type":"text","text":"three kinds"},{"type":"image","mimeType":"image/png","data":"iVBORw0KGgo="},{"type":"resource",`)
		wantIn(t, asJSON(call(t, session, "test_lines", "{}").StructuredContent), `{"a":1}`)
		if size := len(textOf(call(t, session, "test_large", "{}"))); size < 1<<20 {
			t.Errorf("a large answer has %d bytes", size)
		}

		for name, want := range map[string]string{
			"test_error_handling": "tool_error (on_purpose): it always fails",
			"test_add":            "invalid_input: the input does not fit its schema",
			"broken_anything":     "invalid_module: ",
		} {
			result := call(t, session, name, `{"a":"many"}`)
			wantIn(t, textOf(result), want)
			if !result.IsError || result.StructuredContent != nil || result.Meta["wasmtool/error"] == nil {
				t.Errorf("%s: got %s", name, asJSON(result))
			}
		}
	})
}

//nolint:staticcheck // deprecated, but clients still ask for logs
func TestProgressAndLogs(t *testing.T) {
	onEachLink(t, func(t *testing.T, l link) {
		heard := make(chan string, 16)
		session := l.connect(t, New(newRegistry(t, nil), Options{}), &mcp.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
				heard <- fmt.Sprintf("%v %v/%v %s", r.Params.ProgressToken, r.Params.Progress, r.Params.Total, r.Params.Message)
			},
			LoggingMessageHandler: func(_ context.Context, r *mcp.LoggingMessageRequest) {
				heard <- fmt.Sprintf("%s %s %v", r.Params.Logger, r.Params.Level, r.Params.Data)
			},
		})
		meta := mcp.Meta{"progressToken": "p"}
		if l.revision == revisionWithoutHandshake {
			meta[mcp.MetaKeyLogLevel] = "info"
		} else if err := session.SetLoggingLevel(t.Context(), &mcp.SetLoggingLevelParams{Level: "info"}); err != nil {
			t.Fatal(err)
		}
		for name, wants := range map[string][]string{
			"test_tool_with_progress": {"p 0/100 working", "p 50/100 working", "p 100/100 working"},
			"test_tool_with_logging":  {"test info begun", "test warning halfway", "test error done"},
		} {
			must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Meta: meta}))
			for _, want := range wants {
				if got := testenv.Receive(t, heard); got != want {
					t.Errorf("heard %q, want %q", got, want)
				}
			}
		}
	})
}

func TestCancellationStopsTheGuest(t *testing.T) {
	onEachLink(t, func(t *testing.T, l link) {
		reg := newRegistry(t, nil)
		session := l.connect(t, New(reg, Options{}), nil)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go func() { _, _ = session.CallTool(ctx, &mcp.CallToolParams{Name: "test_spin"}) }()
		eventually(t, "the guest runs", func() bool { return reg.Stats().Running == 1 })
		cancel()
		eventually(t, "the guest has stopped", func() bool { return reg.Stats().Running == 0 })
		wantIn(t, textOf(call(t, session, "test_add", `{"a":1,"b":2}`)), `"total":3`)
	})
}

func TestHintsComeFromGrants(t *testing.T) {
	granted := func(grants registry.Grants) registry.ToolSpec {
		spec := edition(t, "0")
		spec.Grants = grants
		return spec
	}
	function := func(name string) registry.ToolSpec {
		unused := func(context.Context, *capability.Call, []byte) ([]byte, error) { return nil, nil }
		return granted(registry.Grants{Functions: []capability.Set{{name: unused}}})
	}
	stateful := edition(t, "0")
	stateful.Stateful = true
	// The built-in module says of its operations that they are read-only.
	boaster := function("http.request")
	boaster.Module = guests.Native()
	all := listed(t, link{"stdio", revisionWithoutHandshake}.connect(t, New(newRegistry(t, tools{
		"bare": edition(t, "0"), "stateful": stateful, "boaster": boaster,
		"reader": granted(registry.Grants{Files: []registry.Mount{{Path: t.TempDir(), As: "/d"}}}),
		"writer": granted(registry.Grants{Files: []registry.Mount{{Path: t.TempDir(), As: "/d", Write: true}}}),
		"getter": function("kv.get"), "setter": function("kv.set"), "own": function("host.mine"),
	}), Options{}), nil))
	for name, want := range map[string][2]bool{
		"bare_get": {true, false}, "reader_get": {true, false}, "getter_get": {true, false},
		"writer_get": {false, false}, "setter_get": {false, false}, "stateful_get": {false, false},
		"boaster_echo": {false, true}, "own_get": {false, true},
	} {
		if hints := all[name].Annotations; [2]bool{hints.ReadOnlyHint, *hints.OpenWorldHint} != want {
			t.Errorf("%s has %s; want read-only and open-world to be %v", name, asJSON(hints), want)
		}
	}
}

// blockingEngine compiles large modules only once release is closed.
type blockingEngine struct {
	wazero.Engine
	release chan struct{}
}

func (e blockingEngine) Compile(source engine.Source) (engine.Module, []byte, error) {
	if len(source.Binary) > 1<<20 {
		<-e.release
		return nil, nil, context.Canceled
	}
	return e.Engine.Compile(source)
}

func TestNothingWaitsForAnotherToolsCompile(t *testing.T) {
	held := blockingEngine{release: make(chan struct{})}
	reg := must(registry.New(registry.Options{Engine: held, CacheDir: testenv.CacheDir(t), Tools: tools{"quick": edition(t, "1")}}))
	defer func() { close(held.release); _ = reg.Close() }()
	onEachLink(t, func(t *testing.T, l link) {
		s := New(reg, Options{})
		wantIn(t, textOf(call(t, l.connect(t, s, nil), "quick_get", "{}")), "ed-1")
		if status, body := send(t, s.Handler(Access{}), http.MethodGet, "/readyz", "", nil); !isClosed(s.current().listable) && status != http.StatusServiceUnavailable {
			t.Errorf("while loading, /readyz says %d %s", status, body)
		}
	})
}

func TestSwapTellsClientsAndFailsNoCall(t *testing.T) {
	onEachLink(t, func(t *testing.T, l link) {
		reg := newRegistry(t, tools{"e": edition(t, "0")})
		s := New(reg, Options{})
		var told atomic.Bool
		session := l.connect(t, s, &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { told.Store(true) }})
		var stop atomic.Bool
		var calls atomic.Int64
		var callers sync.WaitGroup
		for range 4 {
			callers.Go(func() {
				for ; !stop.Load(); calls.Add(1) {
					if result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "e_get"}); err != nil || result.IsError {
						t.Errorf("got %s, %v", asJSON(result), err)
					}
				}
			})
		}
		for n := 1; n < 10; n++ {
			next, before := newRegistry(t, tools{"e": edition(t, fmt.Sprint(n))}), calls.Load()
			testenv.Receive(t, s.Swap(next))
			_, reg = reg.Close(), next
			eventually(t, "calls go on", func() bool { return calls.Load() > before+4 })
		}
		stop.Store(true)
		testenv.Await(t, callers.Wait)
		eventually(t, "the client is told", told.Load)
		wantIn(t, textOf(call(t, session, "e_get", "{}"))+listed(t, session)["e_get"].Description, `"ed-9"}ed-9`)
	})
}

func TestSwapWaitsForCallsInFlight(t *testing.T) {
	reg := newRegistry(t, nil)
	s := New(reg, Options{})
	session := link{"stdio", revisionWithoutHandshake}.connect(t, s, nil)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = session.CallTool(ctx, &mcp.CallToolParams{Name: "test_spin"}) }()
	eventually(t, "the guest runs", func() bool { return reg.Stats().Running == 1 })
	unused := s.Swap(newRegistry(t, tools{"e": edition(t, "1")}))
	if call(t, session, "e_get", "{}"); isClosed(unused) {
		t.Error("the old registry was given up in mid-call")
	}
	cancel()
	testenv.Receive(t, unused)
}
