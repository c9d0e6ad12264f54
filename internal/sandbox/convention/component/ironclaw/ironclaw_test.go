package ironclaw_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	manifests "github.com/wasmtool/wasmtool/internal/ironclaw"
	"github.com/wasmtool/wasmtool/internal/testing/componentgen"
	"github.com/wasmtool/wasmtool/internal/testing/filetree"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
	"github.com/wasmtool/wasmtool/registry"
)

const manifest = `id = "notes"
[runtime]
kind = "wasm"
module = "wasm/notes.wasm"

[[tools]]
id = "notes.get"
description = "Reads a note."
effects = ["network"]
input_schema_ref = "schemas/get.json"
credentials = [{handle = "token", audience = {scheme = "https", host = "notes.example"}}]

[[tools]]
id = "notes.put"
effects = ["network", "external_write"]

[[tools]]
id = "notes.sweep"
visibility = "host_internal"
`

const (
	getSchema = `{"type":"object","required":["title"]}`
	ownSchema = `{"oneOf":[{"type":"object","properties":{"action":{"const":"put"},"note":{"$ref":"#/$defs/note"}},"required":["action","note"]}],` +
		`"$defs":{"note":{"type":"string"}}}`
)

// install writes a tool's directory, and returns the path of its manifest.
func install(t *testing.T, manifest string, component []byte, more ...string) string {
	entries := []string{"secret.json={}", "notes/manifest.toml=" + manifest, "notes/schemas/get.json=" + getSchema, "notes/wasm/notes.wasm=" + string(component)}
	return filepath.Join(filetree.Make(t, append(entries, more...)...), "notes", "manifest.toml")
}

func open(t *testing.T, spec registry.ToolSpec) *registry.Registry {
	t.Helper()
	reg, err := registry.New(registry.Options{
		Tools:  map[string]registry.ToolSpec{"notes": spec, "echo": {Module: componentgen.IronClawEcho("{}")}},
		Limits: registry.Limits{Timeout: time.Minute}, Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reg.Close() })
	return reg
}

// expect wants an output, or an error, that holds those words.
func expect(t *testing.T, reg *registry.Registry, operation, with, words string) {
	t.Helper()
	output, _, err := reg.CallJSON(t.Context(), "tool.notes."+operation, []byte(with))
	if got := fmt.Sprintf("%s %v", output, err); !strings.Contains(got, words) {
		t.Errorf("%s(%s) gave %s; want %s", operation, with, got, words)
	}
}

func TestAManifestListsTheOperations(t *testing.T) {
	asSaved := func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }
	reg := open(t, registry.ToolSpec{ModuleFile: install(t, asSaved(manifest), componentgen.IronClawEcho(ownSchema), "notes/schemas/get.json="+asSaved(getSchema))})
	expect(t, reg, "get", `{"title":"a"}`, `{"capability_id":"notes.get"}`)
	expect(t, reg, "get", `{}`, "title")
	expect(t, reg, "put", `{"note":"a"}`, `{"capability_id":"notes.put"}`)
	expect(t, reg, "put", `{"note":{}}`, "invalid_input")
	expect(t, reg, "sweep", `{}`, "unknown_operation")
	info, err := reg.Describe(t.Context(), "notes")
	if err != nil {
		t.Fatal(err)
	}
	if o := info.Module.Manifest.Operations; o[0].Description != "Reads a note." || !o[0].ReadOnly || o[1].ReadOnly {
		t.Errorf("got %+v", o)
	}
}

func TestWithoutAManifestTheOperationIsExecute(t *testing.T) {
	reg := open(t, registry.ToolSpec{Module: componentgen.IronClawEcho(getSchema)})
	expect(t, reg, "execute", `{"title":"a"}`, `{"title":"a"}`)
	expect(t, reg, "execute", `{}`, "invalid_input")
}

func TestResponsesOfBothVersions(t *testing.T) {
	const text, oldResponse = 64, "old-response"
	const authRequired, input, networkDenied = 0, 1, 4
	for _, test := range []struct {
		result string
		words  func(length int) []int
		text   string
		want   string
	}{
		{"response", func(n int) []int { return []int{0, text, n} }, "[1]", `{"result":[1]}`},
		{"response", func(n int) []int { return []int{0, text, n} }, "plain", `{"result":"plain"}`},
		{"response", func(n int) []int { return []int{0, text, n} }, `{"a":1,"a":2}`, "invalid_output"},
		{"response", func(n int) []int { return []int{1, input, 1, text, n} }, "no_title", "invalid_input: no_title"},
		{"response", func(n int) []int { return []int{1, authRequired, 0, 0, 0, 1, text, n} }, "log in", "tool_error: auth-required: log in"},
		{"response", func(int) []int { return []int{1, networkDenied} }, "", "tool_error"}, // the host denied nothing
		{oldResponse, func(n int) []int { return []int{1, text, n} }, `{"a":1}`, `{"a":1} <nil>`},
		{oldResponse, func(n int) []int { return []int{0, 0, 0, 1, text, n} }, "broken", "tool_error: broken"},
	} {
		var g componentgen.Guest
		g.Data(0, componentgen.Words(test.words(len(test.text))...))
		g.Data(text, test.text)
		g.IronClawTool("{}", test.result, gen.I32Const, 0)
		expect(t, open(t, registry.ToolSpec{Module: g.Bytes()}), "execute", "{}", test.want)
	}
}

func TestBadManifestsAreRefusedWithTheirCause(t *testing.T) {
	echo := componentgen.IronClawEcho(ownSchema)
	for _, test := range []struct{ old, new, want string }{
		{`"schemas/get.json"`, `"schemas/none.json"`, `names "schemas/none.json"`},
		{`"schemas/get.json"`, `"manifest.toml"`, `schema "manifest.toml" is not valid JSON`},
		{`"wasm/notes.wasm"`, `"schemas/get.json"`, "not a WebAssembly component"},
		{`kind = "wasm"`, `kind = "mcp"`, `the kind "mcp"`},
		{`kind = "wasm"`, `kind = wasm`, "line 3"},
		{`"notes.put"`, `"notes.get"`, "twice"},
		{"[runtime]", "[package]", "not the manifest of an IronClaw tool"},
		{"[runtime]", "a = " + strings.Repeat("[", 100_000), "not an IronClaw manifest"},
		{"[runtime]", strings.Repeat("#", manifests.MaxManifestBytes), "limit of 128 KiB"},
	} {
		expect(t, open(t, registry.ToolSpec{ModuleFile: install(t, strings.Replace(manifest, test.old, test.new, 1), echo)}), "get", "{}", test.want)
	}
	expect(t, open(t, registry.ToolSpec{ModuleFile: install(t, manifest, componentgen.Guest{}.Bytes())}), "get", "{}", "must export execute")
}

// Each repetition would search the same part of the component's schema again.
func TestARepeatedOperationIsRefusedBeforeAnySchemaIsRead(t *testing.T) {
	path := install(t, strings.Replace(manifest, "notes.get", "notes.put", 1), componentgen.IronClawEcho("no schema"))
	expect(t, open(t, registry.ToolSpec{ModuleFile: path}), "put", "{}", "twice")
}

func TestAManifestNamesNoFileOutsideItsDirectory(t *testing.T) {
	echo := componentgen.IronClawEcho(ownSchema)
	absolute := filepath.ToSlash(filetree.Make(t, "secret.json={}")) + "/secret.json"
	for _, name := range []string{"../secret.json", absolute, "link.json"} {
		path := install(t, strings.Replace(manifest, "schemas/get.json", name, 1), echo, "notes/link.json->../secret.json")
		expect(t, open(t, registry.ToolSpec{ModuleFile: path}), "get", "{}", "must be a file in its directory")
	}
}

func TestNoToolCanChangeWhatAManifestNames(t *testing.T) {
	echo := componentgen.IronClawEcho(ownSchema)
	path := install(t, manifest, echo)
	for _, dir := range []string{"wasm", "schemas"} {
		grants := registry.Grants{Files: []registry.Mount{{Path: filepath.Join(filepath.Dir(path), dir), As: "/data", Write: true}}}
		if _, err := registry.New(registry.Options{Tools: map[string]registry.ToolSpec{"notes": {ModuleFile: path, Grants: grants}}}); !strings.Contains(fmt.Sprint(err), "the module of") {
			t.Errorf("a writable %s gave %v", dir, err)
		}
	}

	// Users pin this digest, so its bytes are spelt out here.
	section := gen.Cat(gen.Sized("wasmtool-manifest"), 1, gen.Sized(manifest), gen.Sized(getSchema))
	pinned := registry.ToolSpec{ModuleFile: path, SHA256: fmt.Sprintf("%x", sha256.Sum256(gen.Cat(echo, 0, gen.Sized(section))))}
	expect(t, open(t, pinned), "get", `{"title":"a"}`, "notes.get")
	if err := os.WriteFile(filepath.Join(filepath.Dir(path), "schemas", "get.json"), []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, open(t, pinned), "get", "{}", string(abi.InvalidModule)+": the module cannot be loaded: its sha256")
}
