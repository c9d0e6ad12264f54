package runtime_test

import (
	"bytes"
	"context"
	"iter"
	"testing"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/sandbox/engine/wazero"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/runtime"
)

// Go ends the process if a coroutine of iter.Pull is used on a locked thread.
func TestAnEmbeddersCodeMayUseIteratorsDuringACall(t *testing.T) {
	r := newRuntime(t, runtime.Config{Engine: wazero.Engine{}}) // cgo locks the thread too
	t.Run("events", func(t *testing.T) {
		tool := add(t, r, runtime.Spec{})
		next, stop := iter.Pull(func(yield func(runtime.Event) bool) {
			request := with("log", `{"n":1,"message":"hello"}`)
			request.OnEvent = func(e runtime.Event) { _ = e.Kind == runtime.EventLog && yield(e) }
			if _, err := tool.Call(t.Context(), request); err != nil {
				t.Error(err)
			}
		})
		defer stop()
		if e, _ := next(); e.Message != "hello" {
			t.Errorf("got %+v", e)
		}
	})
	t.Run("a function that keeps its slot", func(t *testing.T) {
		next, stop := iter.Pull(func(yield func(string) bool) { yield(`{"n":7}`) })
		defer stop()
		get := func(context.Context, *capability.Call, []byte) ([]byte, error) {
			reply, _ := next()
			return []byte(reply), nil
		}
		// Only a memory of several pages keeps a call on its thread.
		onePage, twoPages := []byte{5, 4, 1, 1, 1, 4}, []byte{5, 4, 1, 1, 2, 4}
		module := bytes.Replace(testenv.Module(t, "relay"), onePage, twoPages, 1)
		result := mustCall(t, add(t, r, runtime.Spec{Module: module, Functions: capability.Set{"kv.get": get}}), with("kv", "{}"))
		if string(result.Output) != `{"n":7}` || result.MemoryBytes != 128<<10 {
			t.Errorf("got %s in %d bytes of memory", result.Output, result.MemoryBytes)
		}
	})
}
