package memory

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestPagesAreTrackedWhereTheKernelCan(t *testing.T) {
	release, err := os.ReadFile("/proc/sys/kernel/osrelease")
	if err != nil {
		t.Fatal(err)
	}
	var major, minor int
	if _, err := fmt.Sscanf(string(release), "%d.%d", &major, &minor); err != nil {
		t.Fatal(err)
	}
	if (major > 6 || (major == 6 && minor >= 7)) && !TracksPages() {
		t.Errorf("no page tracking on Linux %s", release)
	}
}

func TestPagesThatWereSwappedOrWrittenByTheKernelAreReset(t *testing.T) {
	image := Capture(newMemory(t, 4*wasmPage), false)
	defer image.Close()
	memory, resetter := attached(t, image)
	resetter.Reset()
	memory[wasmPage] = 1
	_ = unix.Madvise(memory, unix.MADV_PAGEOUT) // does nothing without swap
	if _, err := unix.Getrandom(memory[2*wasmPage:][:64], 0); err != nil {
		t.Fatal(err)
	}
	if resetter.Reset(); bytes.Count(memory, []byte{0}) != len(memory) {
		t.Error("a write survived")
	}
}

func TestOneLargeCallDoesNotSlowLaterOnes(t *testing.T) {
	// The first size is pruned by the next call, and the second dropped at once.
	for _, size := range []int{16 * wasmPage, 2 * maxCopiedGrowth} {
		image := Capture(newMemory(t, size), false)
		defer image.Close()
		memory, resetter := attached(t, image)
		tracked, ok := resetter.(*trackingResetter)
		if ok != TracksPages() {
			t.Errorf("got a %T", resetter)
		}
		for round := 0; ok && round < 3; round++ {
			for at := 0; at < size; at += chunkSize {
				memory[at] = 1
			}
			resetter.Reset()
			for call := range 10 {
				resetter.Pin()
				memory[0] = 1
				resetter.Reset()
				if kept := tracked.privateBytes(); kept != os.Getpagesize() || resetter.Shared() != size-kept {
					t.Fatalf("size %d, round %d: call %d still copies %d bytes", size, round, call, kept)
				}
			}
		}
	}
}

func TestImagesShareOneDescriptorAndGiveTheirMemoryBack(t *testing.T) {
	content := newMemory(t, 4*wasmPage)
	content[0] = 1
	Capture(content, false).Close() // opens the file
	usage := func() (descriptors int, blocks int64) {
		open, err := os.ReadDir("/proc/self/fd")
		var stat unix.Stat_t
		if err != nil || (TracksPages() && unix.Fstat(snapshotFile.fd, &stat) != nil) {
			t.Fatal(err)
		}
		return len(open), stat.Blocks
	}
	descriptors, blocks := usage()
	var images []Image
	for range 100 {
		images = append(images, Capture(content, false))
	}
	if now, _ := usage(); now != descriptors {
		t.Errorf("%d descriptors became %d", descriptors, now)
	}
	for _, image := range images {
		image.Close()
	}
	if _, now := usage(); now != blocks {
		t.Errorf("%d blocks became %d", blocks, now)
	}
}
