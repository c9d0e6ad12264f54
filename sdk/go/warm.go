package tool

import (
	"encoding/json"
	"runtime"
	"strings"
	"sync"
)

// WarmUp registers a function that runs once, after every init function and
// before the snapshot. Call it from init. Several run in the order registered.
//
// Every call starts from the snapshot, so what a library sets up on first use is
// otherwise set up again in each call. Use the library here once, on a sample,
// or pass c and a sample to a handler. Every call sees what that leaves in
// variables. Host functions answer denied, and a panic keeps the tool from loading.
//
// Package tooltest runs the functions before its first call.
func WarmUp(warm func(c *Call)) { warmUps = append(warmUps, warm) }

var warmUps []func(*Call)

// warmUp does before the snapshot what the first call would do lazily.
func warmUp() {
	for _, warm := range warmUps {
		warm(new(Call))
	}
	if len(warmUps) > 0 {
		collectIfDue()
	}
	// The SDK's part comes last, since a collection undoes some of it.
	for _, op := range operations {
		if op.warm != nil {
			op.warm()
		}
	}
	warmAllocator()
}

// collectIfDue keeps the snapshot from being taken just short of a garbage
// collection, which every call would then pay for.
func collectIfDue() {
	var stats runtime.MemStats
	if runtime.ReadMemStats(&stats); stats.HeapAlloc > stats.NextGC/2 {
		runtime.GC()
	}
}

// warmCodec fills the caches of encoding/json for the types that the nil
// pointers point to. Encoding nil analyses a whole type, for decoding too, and
// runs none of its methods.
func warmCodec(hasAny bool, nilPointers ...any) {
	for _, pointer := range nilPointers {
		_, _ = encode(pointer, allocate)
	}
	warmShared.Do(func() {
		// This leaves a scanner and an encoder with a grown buffer in their pools.
		_, _ = encode([]any{json.RawMessage("[]"), strings.Repeat("a", 1<<10)}, allocate)
	})
	if hasAny {
		warmAny.Do(func() {
			_, _ = encode(map[string]any{"a": []any{1, 1.5, json.Number("1"), "b", true, nil}}, allocate)
		})
	}
}

var warmShared, warmAny sync.Once

func allocate(size int) []byte { return make([]byte, 0, size) }

// warmObjects makes the allocations of warmAllocator escape to the heap.
var warmObjects []any

// warmAllocator has the allocator open a span for each small size class, with
// and without pointers. Opening one in a call writes to several pages of the
// heap's bookkeeping.
func warmAllocator() {
	for size := 8; size <= 512; size += 8 * (1 + size/128) {
		warmObjects = append(warmObjects, make([]byte, size), make([]*byte, size/8))
	}
}
