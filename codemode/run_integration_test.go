//go:build integration

package codemode_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/codemode"
	"github.com/wasmtool/wasmtool/internal/testing/quickjstest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// open adds to opts the tool code, with that grant, and offers no other.
func open(t *testing.T, opts registry.Options, granted ...string) *registry.Registry {
	opts.Engine, opts.CacheDir, opts.Offer = testenv.Engine(), testenv.CacheDir(t), []string{"code"}
	opts.Tools["code"] = registry.ToolSpec{
		Module: must(codemode.Module(quickjstest.Interpreter(t))), Grants: registry.Grants{Tools: granted},
		Limits: registry.Limits{Memory: 32 << 20, Timeout: time.Minute},
	}
	reg := must(registry.New(opts))
	t.Cleanup(func() { _ = reg.Close() })
	return reg
}

// openMock gives scripts the mock tool m, whose operations fail and gone fail, and whose others say how they were called.
func openMock(t *testing.T) *registry.Registry {
	mock := registry.MockExecutor{Fn: func(_ context.Context, req registry.ToolCallRequest) (registry.ToolCallResponse, error) {
		if req.Uses == "tool.m.fail" {
			return registry.ToolCallResponse{}, errors.New("no such note")
		}
		if req.Uses == "tool.m.gone" {
			return registry.ToolCallResponse{}, &abi.Error{Code: abi.ToolError, ToolCode: "not_found", Message: "gone"}
		}
		return registry.ToolCallResponse{Output: map[string]any{"uses": req.Uses, "with": req.With}}, nil
	}}
	return open(t, registry.Options{Mock: mock, Tools: map[string]registry.ToolSpec{"m": {Type: registry.TypeMock}}}, "m")
}

func run(ctx context.Context, reg *registry.Registry, script string) (string, error) {
	output, _, err := reg.CallJSON(ctx, "tool.code.run", must(json.Marshal(map[string]string{"script": script})))
	return string(output), err
}

func TestIntegrationScriptsGiveTheirResultAndLogs(t *testing.T) {
	reg := openMock(t)
	for script, want := range map[string]string{
		`return 1 + 2 // a comment`:                  `3,"logs":[]`,
		`console.log("a", {b: 1}); console.error(2)`: `null,"logs":["a {\"b\":1}","2"]`,
		`1 + 2`: `null,"logs":["(the script returned nothing; end it with a return statement)"]`,
		`return tools.m.get({id: 9007199254740993n})`:                                                              `{"uses":"tool.m.get","with":{"id":9007199254740993}},"logs":[]`,
		`return (await tools.m.pull.name()).uses`:                                                                  `"tool.m.pull.name","logs":[]`,
		`return tools.m.fail().catch(e => [e.code, e.message])`:                                                    `["tool_error","tool.m.fail: no such note"],"logs":[]`,
		"```js\r\nreturn '```'\r\n```\n":                                                                           `"` + "```" + `","logs":[]`,
		`async function main() { console.log(1); return 2 } main()`:                                                `null,"logs":["1","(the script's result is undefined; if its code is inside a function, call that and return what it gives, as in: return main())"]`,
		`return (await Promise.allSettled([tools.m.fail()]))[0].reason`:                                            `{"code":"tool_error","name":"Error","message":"tool.m.fail: no such note"},"logs":[]`,
		`const f = () => tools.m.gone().catch(e => e.toolCode); return [await f(), await Promise.all([f(), f()])]`: `["not_found",["not_found","not_found"]],"logs":[]`,
		`return [{}, null, new Date(0)]`:                                                                           `[{},null,"1970-01-01T00:00:00.000Z"],"logs":[]`,
	} {
		if got, err := run(t.Context(), reg, script); err != nil || got != `{"result":`+want+`}` {
			t.Errorf("%s\n got %s, %v\nwant %s", script, got, err, want)
		}
	}
	got, err := run(t.Context(), reg, `for (let i = 0; i < 5000; i++) console.log("x".repeat(100))`)
	if err != nil || len(got) > 70<<10 || !strings.Contains(got, "the log is full") {
		t.Errorf("a flood of logs gave %d bytes, %v", len(got), err)
	}
}

func TestIntegrationAFailedScriptSaysHowToMendIt(t *testing.T) {
	reg := openMock(t)
	for _, c := range []struct {
		script string
		code   abi.Code
		want   string
	}{
		{"const a = 1;\r\nconst b = ;\r\nreturn a", abi.ToolError, "at line 2: const b = ;\n"},
		{"if (true) {\nreturn 1", abi.ToolError, "every bracket is closed"},
		{"const n: number = 1", abi.ToolError, "without types"},
		{"```js\nnull.x\n```", abi.ToolError, "at line 2: null.x"},
		{"```js\nreturn 1\n```\nThis gives 1.", abi.ToolError, "no Markdown"},
		{"const page = tools.m.get();\nreturn page.items ?? []", abi.ToolError, "has no items; write (await tools.TOOL.OPERATION({...}))\n    at line 2"},
		{"await tools.m.set({tags: new Set([1])})", abi.ToolError, `the input of tool.m.set is not JSON: "tags" is a Set`},
		{"await tools.m.set({note: tools.m.get()})", abi.ToolError, `"note" is a Promise`},
		{"return {ids: new Map([[1, 2]]).keys()}", abi.ToolError, `"ids" is an iterator`},
		{"await tools.m.get-note()", abi.ToolError, "dash in brackets"},
		{"await m.get()", abi.ToolError, "timers and tools.TOOL.OPERATION"},
		{`import fs from "fs"`, abi.ToolError, "no modules"},
		{`await fetch("x")`, abi.ToolError, "no modules, network"},
		{"console.log('so far');\nnull.x", abi.ToolError, "at line 2: null.x\nIts last logs:\nso far"},
		{strings.Repeat("1; ", 500) + "late.x", abi.ToolError, "1; late.x"},
		{"await tools.m.fail().catch(() => {});\nthrow new Error('mine')", abi.ToolError, "Error: mine\n    at line 2"},
		{"await new Promise(() => {})", abi.ToolError, "never settle"},
		{"const a = {}; a.a = a; return a", abi.ToolError, "not JSON: circular"},
		{"return () => 1", abi.ToolError, "is a function"},
		{"return {page: tools.m.get()}", abi.ToolError, `"page" is a Promise; await it`},
		{"return new Map([[1, 2]])", abi.ToolError, "Object.fromEntries"},
		{"return {mean: 0 / 0}", abi.ToolError, `"mean" is NaN`},
		{"await tools.m_get()", abi.ToolError, "write tools.TOOL.OPERATION"},
		{"const f = () => f() + 1; f()", abi.ToolError, "call stack"},
		{"let s = 'x'; for (;;) s += s", abi.ToolError, "string too long"},
		{"await 0; let s = 'x'; for (;;) s += s", abi.ToolError, "string too long"},
		{"const a = []; for (;;) a.push(new Uint8Array(1 << 20))", abi.OutOfMemory, "memory limit is 32 MiB"},
		{"const a = []; for (;;) a.push([a.length])", abi.OutOfMemory, "memory limit is 32 MiB"},
		{"await tools.m.fail()", abi.ToolError, "tool.m.fail: no such note"},
		{"await Promise.all([tools.m.get(), tools.native.echo()])", abi.Denied, `may not call "native.echo"`},
	} {
		_, err := run(t.Context(), reg, c.script)
		if abi.CodeOf(err) != c.code || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80s\n got %v\nwant %s with %q", c.script, err, c.code, c.want)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := run(ctx, reg, "for (;;);"); !errors.Is(err, abi.Timeout) {
		t.Errorf("an endless loop ended with %v", err)
	}
}

func TestIntegrationAScriptHasOnlyItsGrantAndLeavesNothing(t *testing.T) {
	reg := openMock(t)
	const script = `const before = globalThis.mark; globalThis.mark = 1; Array.prototype.mark = 1; return [before, Math.random()]`
	first, second := must(run(t.Context(), reg, script)), must(run(t.Context(), reg, script))
	if first == second || !strings.HasPrefix(second, `{"result":[null,0.`) {
		t.Errorf("two runs gave %s and %s", first, second)
	}
	for _, script := range []string{`await tools.native.echo()`, `await tools.code.run({script: ""})`, `await tools["m.x/../native"].echo(); await tools[" native"].echo()`} {
		if _, err := run(t.Context(), reg, script); !errors.Is(err, abi.Denied) {
			t.Errorf("%s ended with %v", script, err)
		}
	}
	// A script that posed as the host would be believed by the caller.
	if _, err := run(t.Context(), reg, `throw await tools.m.fail().catch(e => Object.assign(e, {code: "busy"}))`); !errors.Is(err, abi.ToolError) {
		t.Errorf("a forged code came out as %v", err)
	}
}

// Each call returns only once all have begun.
func TestIntegrationPromiseAllRunsSideBySide(t *testing.T) {
	var begun sync.WaitGroup
	begun.Add(8)
	all := make(chan struct{})
	go func() { begun.Wait(); close(all) }()
	mock := registry.MockExecutor{Fn: func(ctx context.Context, req registry.ToolCallRequest) (registry.ToolCallResponse, error) {
		begun.Done()
		select {
		case <-all:
		case <-ctx.Done():
		}
		return registry.ToolCallResponse{Output: req.With}, ctx.Err()
	}}
	reg := open(t, registry.Options{Mock: mock, Tools: map[string]registry.ToolSpec{"m": {Type: registry.TypeMock}}}, "m")
	got, err := run(t.Context(), reg, `return Promise.all([1, 2, 3, 4, 5, 6, 7, 8].map(async n => (await tools.m.slow({n})).n))`)
	if err != nil || got != `{"result":[1,2,3,4,5,6,7,8],"logs":[]}` {
		t.Errorf("got %s, %v", got, err)
	}
}
