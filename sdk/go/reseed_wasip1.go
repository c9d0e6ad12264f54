//go:build go1.26 && !go1.27

package tool

import "unsafe"

// The Go runtime seeds one ChaCha8 generator for each thread at start-up, and
// math/rand, math/rand/v2, hash/maphash and map order all draw from it. Restored
// from a snapshot, it would repeat itself in every call, and there is no API to
// seed it. So the SDK finds it in memory and overwrites its seed. If a Go release
// changes the layout, the search fails, the manifest does not claim "reseeds",
// and the host starts the module afresh for each call: slower, but still right.
//
// A release could also refuse the linkname or the assembly, and break the build,
// so this file is built only with the Go versions on which it was tested. To admit
// another, raise the tag here, in the .s file and in reseed_other_wasip1.go, and
// run the tests of internal/sandboxtest.
//
// crypto/rand needs no help, as it asks the host on every read.

// chacha8 has the layout of State in the standard library's internal/chacha8rand.
type chacha8 struct {
	output          [32]uint64
	seed            [4]uint64
	next, available uint32
	counter         uint32
}

const (
	threadOffset = 48      // of the field m in the runtime's type g
	threadSize   = 8 << 10 // well over the size of the runtime's type m
)

// generator is nil if it was not found. WebAssembly has a single thread.
var generator = findGenerator()

// goroutine returns the runtime's record of the running goroutine.
func goroutine() unsafe.Pointer

//go:linkname runtimeRand runtime.rand
func runtimeRand() uint64

//go:wasmimport wasi_snapshot_preview1 random_get
//go:noescape
func importRandom(into unsafe.Pointer, size uint32) (errno uint32)

func canReseed() bool { return generator != nil }

// reseed leaves the costly part, computing a block, to a call that draws a number.
func reseed() {
	g := generator
	if g == nil {
		return
	}
	if importRandom(unsafe.Pointer(&g.seed), uint32(unsafe.Sizeof(g.seed))) != 0 {
		panic("tool: the host gave no random bytes")
	}
	g.discardOutput()
}

func (g *chacha8) discardOutput() { g.next, g.available, g.counter = 0, 0, 0 }

// findGenerator looks in the thread's record for the number that was just drawn.
// It writes nothing until it has found that.
func findGenerator() *chacha8 {
	// The first thread's record is a static variable, so it lies below the heap.
	address := *(*uintptr)(unsafe.Add(goroutine(), threadOffset))
	if address == 0 || address%8 != 0 || address+2*threadSize > uintptr(goroutine()) {
		return nil
	}
	thread := *(*unsafe.Pointer)(unsafe.Add(goroutine(), threadOffset))
	drawn := runtimeRand()
	for offset := 0; offset < threadSize; offset += 8 {
		g := (*chacha8)(unsafe.Add(thread, offset))
		if g.justGave(drawn) && g.justGave(runtimeRand()) && g.obeysSeed() {
			return g
		}
	}
	return nil
}

func (g *chacha8) justGave(n uint64) bool {
	return 0 < g.next && g.next <= g.available && g.available <= uint32(len(g.output)) && g.output[g.next-1] == n
}

// obeysSeed proves that every word of the seed, and nothing else, decides what
// the runtime draws next.
func (g *chacha8) obeysSeed() bool {
	saved := *g
	draw := func(seed [4]uint64) uint64 {
		g.seed = seed
		g.discardOutput()
		return runtimeRand()
	}
	first, obeys := draw([4]uint64{}), true
	for word := range g.seed {
		var seed [4]uint64
		seed[word] = 1
		obeys = obeys && draw(seed) != first
	}
	obeys = obeys && draw([4]uint64{}) == first
	*g = saved
	return obeys
}
