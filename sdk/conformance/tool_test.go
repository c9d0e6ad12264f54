//go:build integration

package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/cli/scaffold"
	"github.com/wasmtool/wasmtool/internal/cli/toolchain"
	"github.com/wasmtool/wasmtool/internal/testing/componenttest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// build compiles a new project with the conformance tool in the place of its own.
func build(t *testing.T, dir string, language toolchain.Language) []byte {
	project := must(scaffold.Create(dir, language))
	source := must(fs.ReadFile(os.DirFS("testdata"), string(language)+"/"+project.Source))
	if err := os.WriteFile(filepath.Join(dir, project.Source), source, 0o600); err != nil {
		t.Fatal(err)
	}
	if language != toolchain.Python {
		return compile(t, dir, language)
	}
	// This build is slow, so the runs on both engines share it.
	built := must(componenttest.Once("conformance-python", dir, func(dir string) error {
		return os.WriteFile(filepath.Join(dir, "tool.wasm"), compile(t, dir, language), 0o600)
	}))
	return must(os.ReadFile(filepath.Join(built, "tool.wasm")))
}

func compile(t *testing.T, dir string, language toolchain.Language) []byte {
	var log bytes.Buffer
	module, err := toolchain.Build(t.Context(), toolchain.Options{Dir: dir, Language: language, Log: &log})
	if err != nil || bytes.Contains(bytes.ToLower(log.Bytes()), []byte("warning")) {
		t.Fatalf("%v\n%s", err, &log)
	}
	return module
}

// subject is one language's module, as three tools: "granted" has every host
// function, "bare" has none, and "stateful" is never reset.
type subject struct {
	*registry.Registry
	language toolchain.Language
	dir      string // of its project
	module   []byte
	answer   func(function string, request []byte) (string, error) // for all but the catalog
}

func load(t *testing.T, language toolchain.Language) *subject {
	dir := filepath.Join(t.TempDir(), "conformance")
	s := &subject{language: language, dir: dir, module: build(t, dir, language)}
	functions := capability.Set{}
	for _, name := range []string{"http.request", "kv.get", "kv.set", "kv.delete", "kv.list", "host.mirror"} {
		functions[name] = func(_ context.Context, _ *capability.Call, request []byte) ([]byte, error) {
			reply, err := s.answer(name, slices.Clone(request))
			return []byte(reply), err
		}
	}
	grants := registry.Grants{Functions: []capability.Set{functions}, Catalog: &catalog.Scope{}, Tools: []string{"bare.echo", "bare.fail"}, Env: map[string]string{"UNITS_X": "no", "UNITS": "mé=tric"}}
	s.Registry = must(registry.New(registry.Options{
		Engine:   testenv.Engine(),
		CacheDir: testenv.CacheDir(t),
		Catalog:  must(catalog.Load(t.Context(), filepath.Join("testdata", "patterns.json"))),
		Limits:   registry.Limits{Timeout: generousTimeout},
		Tools: map[string]registry.ToolSpec{
			"granted":  {Module: s.module, Grants: grants},
			"bare":     {Module: s.module},
			"stateful": {Module: s.module, Stateful: true, Limits: registry.Limits{Memory: 32 << 20}},
		},
	}))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// call runs tool.<uses>.
func (s *subject) call(t *testing.T, uses, with string) (registry.Result, error) {
	return s.Do(t.Context(), registry.Request{Uses: "tool." + uses, With: []byte(with)})
}

func (s *subject) expect(t *testing.T, uses, with, want string) {
	t.Helper()
	result, err := s.call(t, uses, with)
	if err != nil {
		t.Fatalf("%s %.200s: %v", uses, with, err)
	}
	expectJSON(t, string(result.Output), want)
}

func (s *subject) expectFailure(t *testing.T, uses, with string, want abi.Code) *abi.Error {
	t.Helper()
	result, err := s.call(t, uses, with)
	failure, ok := errors.AsType[*abi.Error](err)
	if !ok || failure.Code != want || result.Content != nil {
		t.Fatalf("%s %s: got %s %s, %v; want %s", uses, with, result.Output, result.Content, err, want)
	}
	return failure
}

// expectJSON compares values, with numbers as exact fractions.
func expectJSON(t *testing.T, got, want string) {
	t.Helper()
	if !reflect.DeepEqual(decode(got), decode(want)) {
		t.Errorf("got  %.1000s\nwant %.1000s", got, want)
	}
}

func decode(text string) (value any) {
	decoder := json.NewDecoder(bytes.NewReader([]byte(text)))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	return exactly(value)
}

func exactly(value any) any {
	switch v := value.(type) {
	case json.Number:
		fraction, _ := new(big.Rat).SetString(v.String())
		return json.Number(fraction.String())
	case []any:
		for i := range v {
			v[i] = exactly(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = exactly(v[key])
		}
	}
	return value
}

func quote(text string) string { return string(must(json.Marshal(text))) }

func withText(text string) string { return `{"text":` + quote(text) + `}` }
