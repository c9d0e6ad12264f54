package memory

import (
	"bytes"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	// maxPruneInterval is the most resets between two looks for pages to give back.
	maxPruneInterval = 128
	// A call is unusual if it doubles the private pages and adds this much too.
	unusualGrowth = 256 << 10
	// The pages of an unusual call past this size are dropped, not copied back.
	maxCopiedGrowth = 16 << 20
)

// trackingResetter resets a memory by copying back its private pages, which are
// those that the guest has written. They stay private, since the next call will
// most likely write them too and a page fault costs more than ten copies.
//
// A page becomes private only by a page fault. So if a call ran on one thread, and
// that thread had no fault, the list still holds and the costlier scan is skipped.
type trackingResetter struct {
	memory, image []byte
	private       []span
	// listed is set while private is complete, but for what a pinned thread does.
	listed bool
	pinned bool
	faults faultCount // the pinned thread's, when it was pinned

	usual                     int // the private bytes before the last pruning
	pruneInterval, untilPrune int
}

func (t *trackingResetter) Pin() {
	if t.listed && !t.pinned {
		runtime.LockOSThread()
		t.pinned, t.faults = true, countFaults()
	}
}

func (t *trackingResetter) Unpin() {
	if t.pinned {
		runtime.UnlockOSThread()
	}
	t.pinned, t.listed = false, false
}

// list brings private up to date, and reports whether it could.
func (t *trackingResetter) list() bool {
	current := t.pinned && t.faults != unknownFaults && countFaults() == t.faults
	t.Unpin()
	if current {
		return true
	}
	var err error
	t.private, err = scanPrivate(t.memory, t.private[:0])
	return err == nil
}

func (t *trackingResetter) privateBytes() (total int) {
	for _, s := range t.private {
		total += s.to - s.from
	}
	return total
}

func (t *trackingResetter) Shared() int {
	if !t.listed && !t.list() {
		return 0
	}
	return len(t.memory) - t.privateBytes()
}

func (t *trackingResetter) Reset() {
	if !t.list() {
		(&comparingResetter{t.memory, slices.Collect(slices.Chunk(t.image, chunkSize))}).Reset()
		return
	}
	t.listed = true
	// Pruning comes soon after an unusual call, and ever more seldom after that.
	switch total := t.privateBytes(); {
	case total > 2*t.usual+unusualGrowth:
		if total > t.usual+maxCopiedGrowth && unix.Madvise(t.memory, unix.MADV_DONTNEED) == nil {
			t.private = t.private[:0]
		}
		t.usual, t.pruneInterval, t.untilPrune = total, 1, 1
	case t.untilPrune > 1:
		t.untilPrune--
	default:
		t.prune()
		t.pruneInterval = min(2*t.pruneInterval+1, maxPruneInterval)
		t.usual, t.untilPrune = total, t.pruneInterval
	}
	for _, s := range t.private {
		copy(t.memory[s.from:s.to], t.image[s.from:s.to])
	}
}

// prune gives back the private pages that this call left unchanged, if they are
// many, so that one unusual call does not slow all later ones.
func (t *trackingResetter) prune() {
	page := os.Getpagesize()
	var changed, unchanged []span
	spare := 0
	for _, s := range t.private {
		for at := s.from; at < s.to; at += page {
			list := &changed
			if bytes.Equal(t.memory[at:at+page], t.image[at:at+page]) {
				list, spare = &unchanged, spare+page
			}
			if last := len(*list) - 1; last >= 0 && (*list)[last].to == at {
				(*list)[last].to += page
			} else {
				*list = append(*list, span{at, at + page})
			}
		}
	}
	if 2*spare <= t.privateBytes() {
		return
	}
	for _, s := range unchanged {
		if unix.Madvise(t.memory[s.from:s.to], unix.MADV_DONTNEED) != nil {
			changed = append(changed, s) // it is still private
		}
	}
	t.private = changed
}
