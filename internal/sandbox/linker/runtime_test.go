package linker_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/linker"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/runtime"
)

// callTwice runs a program in a new runtime, and returns the answer after a reset.
func callTwice(t *testing.T, binary []byte, cache string) (output string, err error) {
	t.Helper()
	r, err := runtime.New(runtime.Config{Engine: testenv.Engine(), CacheDir: cache})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = r.Close() }()
	tool, err := r.Add(runtime.Spec{Name: "t", Module: binary})
	if err != nil {
		t.Fatal(err)
	}
	_, _ = tool.Call(t.Context(), runtime.Request{Operation: "run", With: []byte("{}")})
	result, err := tool.Call(t.Context(), runtime.Request{Operation: "run", With: []byte("{}")})
	return string(result.Output), err
}

func TestMergedModulesBehaveTheSameUnderTheMeterAndTheReset(t *testing.T) {
	for name, test := range linker.Merges() {
		if got, err := callTwice(t, test.Binary, ""); err != nil || got != fmt.Sprintf(`{"result":%d}`, test.Want) {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestBacktracesKeepTheirNamesAlsoFromTheCache(t *testing.T) {
	cache := t.TempDir() + "/cache"
	for range 2 {
		_, err := callTwice(t, linker.Crashing(), cache)
		failure, ok := errors.AsType[*abi.Error](err)
		if said := fmt.Sprintf("%#v", failure); !ok || !strings.Contains(said, "lib::crash") || !strings.Contains(said, "function 1 of core instance 1") {
			t.Errorf("got %s", said)
		}
		if entries, _ := os.ReadDir(cache); len(entries) == 0 {
			t.Error("nothing was cached")
		}
	}
}
