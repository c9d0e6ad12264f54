package wasm_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	. "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

func TestBulkOperationsInChunksDoWhatTheyDidWhole(t *testing.T) {
	const chunk, size = 256 << 10, 2 << 20
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	module := withCode()
	module.Memories[0], module.Data[0] = Cat(0, size>>16), Cat(1, Sized(noise[1:size/2]))
	module.Exports = [][]byte{Cat(Sized("memory"), 2, 0)}
	operations := map[string][]byte{"fill": Cat(MemoryFill, 0), "copy": Cat(MemoryCopy, 0, 0), "init": Cat(MemoryInit, 0, 0)}
	for name, op := range operations {
		module.Export(name, module.Add(Type{Params: "iii"}, "", LocalGet, 0, LocalGet, 1, LocalGet, 2, op))
	}
	for _, s := range subjects {
		before, after := s.original(t, module.Bytes(), nil), compile(t, s.engine, module.Bytes()).instantiate(t, nil, 1<<40)
		for name := range operations {
			for _, length := range []uint64{0, 15, 16, 17, 32, 100, 512, 513, chunk, chunk + 1, 2 * chunk, 3*chunk + 5, size, 1<<32 - 1} {
				last := uint64(uint32(size - length))
				for _, at := range [][2]uint64{{0, 0}, {3, 1000}, {1000, 3}, {last, 7}, {last + 1, 7}, {7, last}, {7, last + 1}, {7, size/2 - chunk - 1}, {1<<32 - 1, 0}} {
					at[0], at[1] = uint64(uint32(at[0])), uint64(uint32(at[1]))
					copy(before.memory(), noise)
					copy(after.memory(), noise)
					after.visits = 0
					_, want := before.call(name, at[0], at[1], length)
					_, got := after.call(name, at[0], at[1], length)
					if got != want || got == "" && !bytes.Equal(after.memory(), before.memory()) {
						t.Errorf("%s: %s of %d at %d differs: the trap is %q, and was %q", s.engine.Name(), name, length, at, got, want)
					}
					if got == "" && uint64(after.visits+1)*chunk < length {
						t.Errorf("%s: %s of %d came to the host %d times", s.engine.Name(), name, length, after.visits)
					}
				}
			}
		}
		before.close()
		after.close()
	}
}
