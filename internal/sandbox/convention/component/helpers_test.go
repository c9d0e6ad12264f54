package component_test

import (
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/testing/componentgen"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/runtime"
)

var (
	of, named, signature = componentgen.Of, componentgen.Named, componentgen.Signature

	u8, u32, str = of(wit.U8), of(wit.U32), of(wit.String)
)

func constant(n int) []byte { return gen.Cat(gen.I32Const, gen.S(int64(n))) }

// returnParams is the code of a function whose result has the same i32s as its parameters.
func returnParams(count int) []byte {
	return gen.Cat(gen.Each(count, func(n int) []byte {
		return gen.Cat(constant(componentgen.ReturnArea+4*n), gen.LocalGet, n, gen.I32Store, 2, 0)
	}), constant(componentgen.ReturnArea))
}

// tool is a component in a registry of its own.
type tool struct {
	*testing.T
	*registry.Registry
}

func load(t *testing.T, g *componentgen.Guest, spec registry.ToolSpec) tool {
	t.Helper()
	spec.Module = g.Bytes()
	return loadOn(t, testenv.Engine(), spec)
}

func loadOn(t *testing.T, engine runtime.Engine, spec registry.ToolSpec) tool {
	t.Helper()
	reg, err := registry.New(registry.Options{
		Tools: map[string]registry.ToolSpec{"c": spec}, Limits: registry.Limits{Timeout: time.Minute},
		Engine: engine, CacheDir: testenv.CacheDir(t),
	})
	check(t, err)
	t.Cleanup(func() { _ = reg.Close() })
	return tool{t, reg}
}

func (c tool) do(operation, with string) (registry.Result, error) {
	return c.Do(c.Context(), registry.Request{Uses: "tool.c." + operation, With: []byte(with)})
}

func (c tool) returns(operation, with, want string) {
	c.Helper()
	if got, err := c.do(operation, with); err != nil || string(got.Output) != `{"result":`+want+"}" {
		c.Errorf("%s(%.80s) = %.200s, %v; want %.200s", operation, with, got.Output, err, want)
	}
}

func (c tool) fails(operation, with string, code abi.Code, words string) {
	c.Helper()
	if _, err := c.do(operation, with); abi.CodeOf(err) != code || !strings.Contains(err.Error(), words) {
		c.Errorf("%s(%.80s): %v; want %s with %q", operation, with, err, code, words)
	}
}

func (c tool) info() *runtime.Info {
	c.Helper()
	described, err := c.Describe(c.Context(), "c")
	check(c.T, err)
	return described.Module
}

func (c tool) operations() (names []string) {
	c.Helper()
	for _, operation := range c.info().Manifest.Operations {
		names = append(names, operation.Name)
	}
	return names
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
