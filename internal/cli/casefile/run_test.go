package casefile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

// check runs cases whose names say how they go: "ok", or words of the failure.
func check(t *testing.T, module, source string) {
	t.Helper()
	base, err := registry.New(registry.Options{Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = base.Close() }()
	f := mustParse(t, "limits: {timeout: 60s}"+source)
	f.Module = testenv.ModulePath(t, module)
	runner, err := f.Start(t.Context(), base)
	if err != nil {
		t.Fatal(err)
	}
	defer runner.Close()
	for _, c := range f.Cases {
		found := runner.Run(t.Context(), c).Differences
		if (c.Name == "ok") != (found == nil) || (found != nil && !strings.Contains(fmt.Sprint(found), c.Name)) {
			t.Errorf("line %d: %v; want %s", c.Line, found, c.Name)
		}
	}
}

func TestResultsErrorsAndFuel(t *testing.T) {
	check(t, "plugin", `
config: {a: b}
env: {c: d}
cases:
- {name: ok, operation: echo, input: &big {n: 9007199254740993, m: 1}, output: *big, content: [], fuel: 1e6}
- {name: ok, operation: echo, input: *big, outputContains: {m: 1.0}}
- {name: ok, operation: config, input: {rawInput: a}, output: {text: b}}
- {name: ok, operation: config, input: {rawInput: c}, output: {text: d}}
- {name: ok, operation: config, input: {rawInput: PATH}, output: {text: ""}}
- {name: ok, operation: swap}
- {name: output.n, operation: echo, input: *big, output: {m: 1}}
- {name: output.m 2 1, operation: echo, input: *big, outputContains: {m: 2}}
- {name: "content[0]", operation: echo, content: [{type: text}]}
- {name: fuel at most 10, operation: echo, fuel: 10}
- {name: ok, operation: echo, fuel: 10, error: out_of_fuel}
- {name: should have failed, operation: echo, fuel: 1e6, error: out_of_fuel}
- {name: ok, operation: status, input: &two {rawInput: "2"}, error: {code: tool_error, toolCode: return_2, message: status 2}}
- {name: return_2, operation: status, input: *two, error: {code: tool_error, toolCode: other}}
- {name: status 2, operation: status, input: *two, error: {code: tool_error, message: other}}
- {name: error trap tool_error, operation: status, input: *two, error: trap}
- {name: the call failed, operation: status, input: *two}
- {name: did you mean "echo", operation: ehco}
- {name: needs an operation}`)
	check(t, "command", "\ncases: [{name: ok, input: {rawInput: hi}, output: {text: hi}}]")
	check(t, "plugin", `
stateful: true
cases:
- {name: ok, operation: swap, input: {rawInput: kept}}
- {name: ok, operation: swap, output: {text: kept}}`)
}

func TestACaseGetsTheErrorsOfARealCall(t *testing.T) {
	check(t, "relay", `
cases:
- {name: ok, operation: ehco, error: {code: unknown_operation, message: 'the tool "tool" has no operation "ehco"'}}
- {name: ok, operation: http, input: {n: x}, error: {code: invalid_input, message: the input does not fit its schema}}`)
}

func TestCannedReplies(t *testing.T) {
	check(t, "relay", `
cases:
- {name: ok, operation: catalog, host: [{function: catalog.search, output: {n: 1}}], output: {n: 1}}
- {name: ok, operation: http, input: {n: "20"}, host: [{function: http.request, request: {with: {n: 20}}, output: &fine {status: 200}}]}
- {name: request.with.n 21 20, operation: http, input: {n: 20}, host: [{function: http.request, request: {with: {n: 21}}, output: *fine}]}
- {name: ok, operation: http, host: [{function: http.request, error: {code: unavailable, message: down}}], error: {code: unavailable, message: down}}
- {name: ok, operation: http, input: {n: x}, error: invalid_input}
- {name: ok, operation: http, host: [{function: http.request, output: {status: 404}}], error: invalid_output}
- {name: never asked for, operation: http, host: [{function: http.request, output: *fine}, {function: http.request}]}
- {name: 'no reply left under host  {"operation":"http"', operation: http}
- {name: "kv.get, which has no reply", operation: kv}
- {name: ok, operation: http, error: denied}
- {name: ok, operation: kv, error: denied}`)
	check(t, "plugin", `
cases:
- name: ok
  operation: swap
  input: {rawInput: b}
  host:
  - {function: kv.set, request: {key: extism/1/text/v, value: Yg==}}
  - {function: kv.get, output: {found: true, value: YQ==}}
  output: {text: a}
- {name: ok, operation: shout, host: [{function: host.shout, output: {text: HI}}], output: {text: HI}}`)
}
