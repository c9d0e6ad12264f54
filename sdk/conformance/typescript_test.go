//go:build integration

package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/cli/toolchain"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

// scriptProject is one TypeScript project, whose files each subtest replaces.
type scriptProject struct{ dir string }

func (p scriptProject) save(name, content string) {
	file := filepath.Join(p.dir, name)
	must(0, os.MkdirAll(filepath.Dir(file), 0o700))
	must(0, os.WriteFile(file, []byte(content), 0o600))
}

func (p scriptProject) copy(from, to string) {
	p.save(to, string(must(os.ReadFile(filepath.Join("testdata", "typescript", from)))))
}

func (p scriptProject) build(t *testing.T) (module []byte, log string) {
	var printed bytes.Buffer
	module, _ = toolchain.Build(t.Context(), toolchain.Options{Dir: p.dir, Language: toolchain.TypeScript, Log: &printed})
	return module, printed.String()
}

// load builds the project as the tool "t".
func (p scriptProject) load(t *testing.T, functions capability.Set) *subject {
	module, log := p.build(t)
	if module == nil {
		t.Fatal(log)
	}
	spec := registry.ToolSpec{Module: module, Grants: registry.Grants{Functions: []capability.Set{functions}}}
	s := &subject{module: module, Registry: must(registry.New(registry.Options{
		Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t), Limits: registry.Limits{Timeout: generousTimeout}, Tools: map[string]registry.ToolSpec{"t": spec},
	}))}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// test covers what only this SDK has.
func (p scriptProject) test(t *testing.T) {
	t.Run("the web's globals", p.testWeb)
	t.Run("handlers", p.testHandlers)
	t.Run("Node's modules", p.testNodeImports)
	t.Run("the fake host", func(t *testing.T) {
		p.copy("tool.ts", "tool.ts")
		p.copy("fake.test.ts", "fake.test.ts")
		run(t, p.dir, "node", "fake.test.ts")
	})
}

func (p scriptProject) testWeb(t *testing.T) {
	const reply = `{"status":200,"headers":{"set-cookie":"a=1\nb=2"},"body":"[\"é\"]"}`
	request := "null"
	p.copy("web.ts", "tool.ts")
	p.copy("native.ts", "native.ts")
	s := p.load(t, capability.Set{"http.request": func(_ context.Context, _ *capability.Call, sent []byte) ([]byte, error) {
		request = string(sent)
		return []byte(reply), nil
	}})
	operations := []string{"text", "objects", "fetch"}
	node := exec.CommandContext(t.Context(), "node", append([]string{"native.ts", reply}, operations...)...)
	node.Dir, node.Stderr = p.dir, os.Stderr
	native := json.NewDecoder(bytes.NewReader(must(node.Output())))
	for _, operation := range operations {
		var want struct{ Output, Request json.RawMessage }
		must(0, native.Decode(&want))
		s.expect(t, "t."+operation, `{}`, string(want.Output))
		expectJSON(t, request, string(want.Request))
	}
	expectJSON(t, request, `{"url":"https://example.com/%C3%A9?q=a%20b%20","method":"PUT","body":"é","headers":{"a":"b","content-type":"text/plain;charset=UTF-8"}}`)
}

func (p scriptProject) testHandlers(t *testing.T) {
	p.save("lib/deep.ts", "interface Unused {\n  a: 1;\n}\nexport function deep(list: any[]) {\n  return list\n    .slice()\n    .map((item) => item.a.b);\n}\n")
	p.save("tool.ts", `import { handle, kv } from "wasmtool-sdk";
import * as z from "zod";
import { deep } from "./lib/deep.ts";
let refined = await Promise.resolve(0);
handle("throws", {}, async () => {
  await new Promise((done) => setTimeout(done));
  return { all: deep([{}]) };
});
const input = z.object({ n: z.number().default(() => 3), at: z.coerce.date().optional() }).refine(({ n }) => ++refined && n !== 4, "not four");
handle("checks", { input }, (all) => ({ ...all, refined }));
handle("list", {}, () => [kv.get]);
`)
	s := p.load(t, nil)
	got := s.expectFailure(t, "t.throws", `{}`, abi.ToolError).Message
	if want := "TypeError: cannot read property 'b' of undefined\n    at lib/deep.ts:7\n    at deep (lib/deep.ts:7)\n    at tool.ts:7"; got != want {
		t.Errorf("got %s", got)
	}
	s.expect(t, "t.checks", `{"at":"2025-01-02T03:04:05+01:00"}`, `{"n":3,"at":"2025-01-02T02:04:05.000Z","refined":1}`)
	s.expect(t, "t.checks", `{"n":100000000000000000001}`, `{"n":1e20,"refined":1}`)
	if got := s.expectFailure(t, "t.checks", `{"n":4}`, abi.InvalidInput).Message; got != "not four" {
		t.Errorf("got %s", got)
	}
	if got := s.expectFailure(t, "t.list", `{}`, abi.ToolError).Message; !strings.Contains(got, "must return an object") {
		t.Errorf("got %s", got)
	}
	if _, payload, _ := wasm.CutPayload(s.module); !slices.Equal(payload.Functions, []string{"kv.delete", "kv.get", "kv.list", "kv.set", "log.write"}) {
		t.Errorf("a tool that uses only kv lists %q", payload.Functions)
	}
}

func (p scriptProject) testNodeImports(t *testing.T) {
	for _, source := range []string{`import { readFile } from "node:fs/promises"; readFile("a");`, `import path from "path"; path.join("a");`, `require("node:os");`} {
		p.save("tool.ts", "\n"+source)
		if module, log := p.build(t); module != nil || !strings.Contains(log, "is part of Node") || !strings.Contains(log, "tool.ts:2:") {
			t.Errorf("%s: got %s", source, log)
		}
	}
}
