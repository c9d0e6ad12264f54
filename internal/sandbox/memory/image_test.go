package memory

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
)

const wasmPage = 64 << 10

func newMemory(t testing.TB, size int) []byte {
	t.Helper()
	region, err := Reserve(size + wasmPage)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(region.Release)
	memory, err := region.Commit(size)
	if err != nil {
		t.Fatal(err)
	}
	return memory
}

func attached(t testing.TB, image Image) ([]byte, Resetter) {
	t.Helper()
	memory := newMemory(t, image.Size())
	resetter, err := image.Attach(memory)
	if err != nil {
		t.Fatal(err)
	}
	return memory, resetter
}

// scribble makes a few writes, or now and then many, of every size and place.
func scribble(random *rand.Rand, memory []byte) {
	if random.IntN(20) == 0 {
		for at := random.IntN(chunkSize); at < len(memory); at += 2 * chunkSize {
			memory[at]++
		}
	}
	for range random.IntN(6) {
		at := random.IntN(len(memory))
		value := byte(random.IntN(3))
		for n := range min(1<<random.IntN(15), len(memory)-at) {
			memory[at+n] = value
		}
	}
}

func TestMemoryAfterAResetEqualsTheSnapshot(t *testing.T) {
	for _, portable := range []bool{false, true} {
		t.Run(fmt.Sprint("portable=", portable), func(t *testing.T) {
			for seed := range uint64(4) {
				random := rand.New(rand.NewPCG(seed, 0))
				original := newMemory(t, (2+random.IntN(40))*wasmPage)
				for range 10 {
					scribble(random, original)
				}
				want := bytes.Clone(original)
				image := Capture(original, portable)
				defer image.Close()
				if _, isCopy := image.(portableImage); isCopy != (portable || !TracksPages()) {
					t.Fatalf("got a %T", image)
				}
				scribble(random, original)
				memory, resetter := attached(t, image)
				bystander, _ := attached(t, image)
				for round := range 300 {
					if round%7 != 0 {
						resetter.Pin()
					}
					scribble(random, memory)
					if round%5 == 0 { // as a call does that waits, and goes on on another thread
						resetter.Unpin()
						resetter.Shared()
						var elsewhere sync.WaitGroup
						elsewhere.Go(func() { scribble(random, memory) })
						elsewhere.Wait()
					}
					resetter.Reset()
					if !bytes.Equal(memory, want) {
						t.Fatalf("seed %d, round %d: the memory differs from the snapshot", seed, round)
					}
				}
				if !bytes.Equal(bystander, want) {
					t.Fatalf("seed %d: one memory's writes reached another", seed)
				}
			}
		})
	}
}

func TestARegionGrowsInPlace(t *testing.T) {
	region, err := Reserve(4 * wasmPage)
	if err != nil {
		t.Fatal(err)
	}
	defer region.Release()
	small, _ := region.Commit(wasmPage)
	small[0] = 1
	large, err := region.Commit(4 * wasmPage)
	if err != nil || &large[0] != &small[0] || large[0] != 1 {
		t.Fatalf("it moved or failed: %v", err)
	}
	large[len(large)-1] = 1
	if Zero(large); bytes.Count(large, []byte{0}) != len(large) {
		t.Error("Zero left a byte")
	}
	if _, err := region.Commit(5 * wasmPage); err == nil {
		t.Error("it grew past its reservation")
	}
}
