//go:build integration

package quickjs_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/sandbox/quickjs"
	"github.com/wasmtool/wasmtool/internal/testing/quickjstest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/runtime"
)

// evaluator runs the code that each call sends.
const evaluator = `const core = wasmtoolCore;
globalThis.drawn = Math.random();
core.serve({
  describe: () => ({name: "eval", operations: [{name: "run"}]}),
  call: async (request) => core.stringify({output: {
    is: await core.evaluate("(async (core) => {" + JSON.parse(request).with.code + "\n})", "code.js")(core)}}),
});`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRuntime(t testing.TB) *runtime.Runtime {
	rt := must(runtime.New(runtime.Config{Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t)}))
	t.Cleanup(func() { _ = rt.Close() })
	return rt
}

func add(t testing.TB, rt *runtime.Runtime, source string, spec runtime.Spec) *runtime.Tool {
	script := quickjs.Script{Name: "tool.js", Source: source, Functions: []string{"host.mirror", "kv.get"}}
	spec.Name, spec.Module = "eval", must(quickjs.Build(quickjstest.Interpreter(t), script))
	spec.Limits.Timeout = time.Minute
	return must(rt.Add(spec))
}

// run gives the code's result as JSON, or else its error.
func run(t testing.TB, tool *runtime.Tool, code string, onEvent func(runtime.Event)) string {
	result, err := tool.Call(t.Context(), runtime.Request{Operation: "run", With: must(json.Marshal(map[string]string{"code": code})), OnEvent: onEvent})
	if failure, failed := err.(*abi.Error); failed { //nolint:errorlint // Call returns no other kind
		return string(failure.Code) + ": " + failure.Message
	}
	return strings.TrimSuffix(strings.TrimPrefix(string(result.Output), `{"is":`), "}")
}

func mirror(_ context.Context, _ *capability.Call, request []byte) ([]byte, error) {
	return request, nil
}

func TestIntegrationCore(t *testing.T) {
	tool := add(t, newRuntime(t), evaluator, runtime.Spec{
		Functions: capability.Set{"host.mirror": mirror, "kv.set": mirror}, Env: map[string]string{"A": "é"}, Limits: runtime.Limits{Memory: 16 << 20},
	})
	const overflows = "tool_error: RangeError: Maximum call stack size exceeded"
	for _, test := range []struct{ name, code, want string }{
		{"a global", `globalThis.left = 1; return 1 + 2`, "3"},
		{"is gone in the next call", `return typeof left`, `"undefined"`},
		{"a host function", `return core.call("host.mirror", {a: "é😀"})`, `{"a":"é😀"}`},
		{"one that was not granted", `core.call("kv.get", {key: "a"})`, "denied: "},
		{"one that the payload does not list", `core.call("kv.set", {})`, "tool_error: Error: the module was built without the host function kv.set"},
		{"large integers", `return core.parse("[9007199254740993,-9007199254740993,1e21,0.1234567890123456]").map(n => [typeof n, n])`,
			`[["bigint",9007199254740993],["bigint",-9007199254740993],["number",1e+21],["number",0.1234567890123456]]`},
		{"at any position", `return Array.from({length: 40}, (_, n) => core.parse(" ".repeat(n) + "9007199254740993")).every(n => n === 9007199254740993n)`, "true"},
		{"UTF-8", `return [[...core.encode("é")], core.decode(core.encode("")), core.decode(new Uint8Array([97, 255, 98]))]`, `[[195,169],"","a` + "\ufffd" + `b"]`},
		{"variables", `return core.environment()`, `"A=é\u0000"`},
		{"timers", `const seen = [], began = Date.now();
			setTimeout(() => seen.push("b"), 200); setTimeout(() => seen.push("a")); clearTimeout(setTimeout(() => seen.push("never")));
			setInterval(() => {}, 50); await new Promise(done => setTimeout(done, 210));
			return [seen, Date.now() - began >= 209]`, `[["a","b"],true]`},
		{"an error's line", "\nfunction f() { throw new TypeError('no'); }\nawait 0; f()", "tool_error: TypeError: no\n    at f (code.js:2:"},
		{"a syntax error", "\n\nlet = = 1", "tool_error: SyntaxError: unexpected token in expression: '='\n    at code.js:3:"},
		{"a thrown value", `throw {a: 1}`, `tool_error: uncaught {"a":1}`},
		{"an error in a timer", `setTimeout(() => { throw new Error("late") }); await new Promise(() => {})`, "tool_error: Error: late"},
		{"a promise that never settles", `await new Promise(() => {})`, "tool_error: Error: the code awaits a promise that can never settle"},
		{"an unhandled rejection", `Promise.reject(new Error("lost")); return 1`, "tool_error: Error: lost"},
		{"one that is handled later", `const p = Promise.reject(7); await new Promise(setTimeout); return p.catch(n => n)`, "7"},
		{"a cycle", `const a = {}; a.a = a; return a`, "tool_error: TypeError: circular reference"},
		{"endless allocation", `const all = []; for (;;) all.push("x".repeat(1 << 16))`, "out_of_memory: "},
		{"deep recursion", `const f = n => n && 1 + f(n - 1); return f(800)`, "800"},
		{"endless recursion", `const f = () => 1 + f(); f()`, overflows},
		{"through a built-in", `const f = () => [1].map(f); f()`, overflows},
		{"through a getter", `({get a() { return this.a }}).a`, overflows},
		{"through async functions", `const f = async () => { await f() }; await f()`, overflows},
		{"through generators", `function* f() { yield* f() } [...f()]`, overflows},
		{"in JSON.parse", `JSON.parse("[".repeat(1e5))`, "trap: the tool trapped: stack overflow"},
	} {
		if got := run(t, tool, test.code, nil); !strings.HasPrefix(got, test.want) {
			t.Errorf("%s: got  %.300s\nwant %s", test.name, got, test.want)
		}
	}

	const draw = `return Array.from({length: 40}, Math.random).filter(n => n >= 0 && n < 1 && n !== drawn)`
	var first, second []float64
	if json.Unmarshal([]byte(run(t, tool, draw, nil)), &first) != nil || json.Unmarshal([]byte(run(t, tool, draw, nil)), &second) != nil ||
		len(slices.Compact(slices.Sorted(slices.Values(append(first, second...))))) != 80 {
		t.Errorf("two calls drew %v and %v", first, second)
	}

	const deep = `const a = n => n ? b(n) + 1 : null.x;
		const b = n => a(n - 1) + 1;
		function handler() { a(20); }
		handler()`
	if got := run(t, tool, deep, nil); !strings.Contains(got, "\n    ...\n") || !strings.Contains(got, "at handler (code.js:3:") {
		t.Errorf("a long stack is shown as %s", got)
	}

	var lines []string
	run(t, tool, `console.log("%s of", 1, {a: new Set([2n])}, null, undefined); console.time(); console.assert(true); console.assert(false, "é")`, func(e runtime.Event) {
		if e.Kind == runtime.EventLog {
			lines = append(lines, fmt.Sprint(e.Level, " ", e.Message))
		}
	})
	if want := []string{`info 1 of {"a":[2]} null undefined`, "error Assertion failed é"}; !slices.Equal(lines, want) {
		t.Errorf("the console wrote %q", lines)
	}
}

func TestIntegrationStartUp(t *testing.T) {
	rt := newRuntime(t)
	for source, want := range map[string]string{
		"\nlet = = 1":                         "SyntaxError: unexpected token in expression: '='\n    at tool.js:2:",
		"\nawait 0;\nthrow new Error('soon')": "Error: soon\n    at tool.js:3:",
		"":                                    "the script defines no tool",
	} {
		if _, err := add(t, rt, source, runtime.Spec{}).Load(t.Context(), nil); abi.CodeOf(err) != abi.InvalidModule || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", source, err)
		}
	}
	for extra, wantSlow := range map[string]bool{"": false, "core.fillRandom(new Uint8Array(1))": true} {
		if info := must(add(t, rt, evaluator+extra, runtime.Spec{}).Load(t.Context(), nil)); (info.SlowReset != "") != wantSlow {
			t.Errorf("with %q, the reason for a slow reset is %q", extra, info.SlowReset)
		}
	}
}

func BenchmarkTrivialScript(b *testing.B) {
	tool := add(b, newRuntime(b), evaluator, runtime.Spec{})
	run(b, tool, "", nil)
	for b.Loop() {
		run(b, tool, "return 1 + 2", nil)
	}
}
