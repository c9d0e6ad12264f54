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

func TestOneLargeCallDoesNotSlowAllLaterOnes(t *testing.T) {
	image := Capture(newMemory(t, 16*wasmPage), false)
	defer image.Close()
	memory, resetter := attached(t, image)
	for at := range memory {
		memory[at] = 1
	}
	for range pruneEvery + 1 {
		memory[0] = 1
		resetter.Reset()
	}
	if tracked, ok := resetter.(*trackingResetter); ok != TracksPages() {
		t.Errorf("got a %T", resetter)
	} else if ok && (len(tracked.private) != 1 || tracked.private[0] != span{0, os.Getpagesize()}) {
		t.Errorf("it still copies %v", tracked.private)
	}
}
