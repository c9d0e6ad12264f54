package catalog

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync"
)

// matchIndex finds the templates that a line may fit, without reading the rest.
//
// A gram is a run of 1, 2, 4 or 8 bytes. A line that fits a template holds every
// gram of its fixed pieces, so each template is filed under just one, its
// rarest, and a match looks up all grams of the line.
type matchIndex struct {
	building sync.Once
	ready    chan struct{} // closed once the fields below are set

	// There are as many buckets as patterns. Bucket b is entries[starts[b]:starts[b+1]].
	starts  []uint32
	entries []matchEntry
}

type matchEntry struct {
	pattern uint32
	// marks are short hashes of rare grams from different pieces. Most templates
	// in a bucket are ruled out by these alone.
	marks [4]uint16
	// fixed is the size of the template's fixed text, up to the most that fits.
	fixed uint16
	// tail is the last two bytes of the fixed text that ends the template, or
	// zeros in place of those that it lacks. The line must end in them too.
	tail [2]byte
}

func newMatchEntry(n uint32, squeezed []byte, hashes [4]uint32) matchEntry {
	e := matchEntry{pattern: n, fixed: uint16(min(len(squeezed)-bytes.Count(squeezed, wildcard)*len(wildcard), math.MaxUint16))}
	for i, hash := range hashes {
		e.marks[i] = uint16(hash)
	}
	if at := bytes.LastIndex(squeezed, wildcard); at >= 0 {
		squeezed = squeezed[at+len(wildcard):]
	}
	e.tail = lastTwo(squeezed)
	return e
}

func lastTwo(text []byte) (tail [2]byte) {
	copy(tail[max(0, 2-len(text)):], text[max(0, len(text)-2):])
	return tail
}

const longestGram = 8

// eachGram passes the hash of every gram of one size in text.
func eachGram(text []byte, size int, visit func(hash uint32)) {
	const scatter = 0x9e3779b97f4a7c15
	var window [longestGram]byte
	copy(window[longestGram-size+1:], text[:min(size-1, len(text))])
	gram, mask := binary.BigEndian.Uint64(window[:]), uint64(math.MaxUint64)>>(64-8*size)
	for i := size - 1; i < len(text); i++ {
		gram = (gram<<8 | uint64(text[i])) & mask
		high, low := bits.Mul64(gram, scatter)
		visit(uint32((high ^ low) * scatter >> 32))
	}
}

// gramSize is that of the longest grams in a piece, which is not empty.
func gramSize(piece []byte) int { return 1 << (bits.Len(uint(min(len(piece), longestGram))) - 1) }

func slot(hash uint32, slots int) uint32 { return uint32(uint64(hash) * uint64(slots) >> 32) }

// gramCounts estimates how many templates hold a gram.
type gramCounts []uint16

func countGrams(s *store) gramCounts {
	const sampleSize, slotsPerTemplate = 1 << 16, 32
	counts := make(gramCounts, min(s.size, sampleSize)*slotsPerTemplate)
	var squeezed []byte
	for n := 0; n < s.size; n += s.size/sampleSize + 1 {
		squeezed = appendTemplate(squeezed[:0], s.template(uint32(n)))
		for piece := range bytes.SplitSeq(squeezed, wildcard) {
			if len(piece) == 0 {
				continue
			}
			eachGram(piece, gramSize(piece), func(hash uint32) {
				if count := &counts[slot(hash, len(counts))]; *count < math.MaxUint16 {
					*count++
				}
			})
		}
	}
	return counts
}

// rarest returns the hashes of a template's rarest grams, rarest first and each
// from another piece. It repeats the first if there are too few pieces.
func (counts gramCounts) rarest(squeezed []byte) (hashes [4]uint32, ok bool) {
	const none = math.MaxInt
	costs := [len(hashes)]int{none, none, none, none}
	for piece := range bytes.SplitSeq(squeezed, wildcard) {
		if len(piece) == 0 {
			continue
		}
		// A short gram is in far more lines than the pieces of its size suggest.
		size, cost, best := gramSize(piece), none, uint32(0)
		weight := longestGram * longestGram / (size * size)
		eachGram(piece, size, func(hash uint32) {
			if c := (1 + int(counts[slot(hash, len(counts))])) * weight; c < cost {
				cost, best = c, hash
			}
		})
		for i := range costs {
			if cost < costs[i] {
				costs[i], cost, hashes[i], best = cost, costs[i], best, hashes[i]
			}
		}
	}
	for i := range hashes {
		if costs[i] == none {
			hashes[i] = hashes[0]
		}
	}
	return hashes, costs[0] != none
}

func (m *matchIndex) build(s *store) {
	defer close(m.ready)
	counts := countGrams(s)
	entries, buckets := make([]matchEntry, 0, s.size), make([]uint32, 0, s.size)
	m.starts = make([]uint32, s.size+1)
	var squeezed []byte
	for n := range uint32(s.size) {
		squeezed = appendTemplate(squeezed[:0], s.template(n))
		hashes, ok := counts.rarest(squeezed)
		if !ok {
			continue
		}
		bucket := slot(hashes[0], s.size)
		entries, buckets = append(entries, newMatchEntry(n, squeezed, hashes)), append(buckets, bucket)
		m.starts[bucket]++
	}
	for b := range s.size { // now each is a bucket's end, and filling moves it to the start
		m.starts[b+1] += m.starts[b]
	}
	m.entries = make([]matchEntry, len(entries))
	for i, bucket := range buckets {
		m.starts[bucket]--
		m.entries[m.starts[bucket]] = entries[i]
	}
}

// await builds the index at the first match, so that a load does not pay for it.
// The building outlasts a call that gives up, and serves the next one.
func (m *matchIndex) await(ctx context.Context, s *store) error {
	m.building.Do(func() { go m.build(s) })
	select {
	case <-m.ready:
		return ctx.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// match offers r every pattern that is visible, of the folded service unless
// that is empty, and may fit its line.
func (x *Index) match(ctx context.Context, r *ranking, visible scopeFilter, service string) error {
	m := &x.lines
	if err := m.await(ctx, x.store); err != nil || x.store.size == 0 {
		return err
	}
	s := x.beginSearch(ctx)
	defer s.end()
	for _, candidate := range s.candidates(r) {
		n, fixed := uint32(candidate), math.MaxUint16-int(candidate>>32)
		// Once one candidate has too little fixed text to rank, so have all the rest.
		if err := ctx.Err(); err != nil || fixed < math.MaxUint16 && !r.hasRoomFor(fit{fixed: fixed}) {
			return err
		}
		r.work += workPerPattern
		name := x.store.label(n, serviceLabel)
		if !visible.allows(x.store.label(n, orgLabel), name) || service != "" && service != Fold(name) {
			continue
		}
		if f, ok := r.try(x.store.template(n)); ok {
			r.add(f, x.store.pattern(n))
		}
	}
	return nil
}

// candidates returns the patterns that may fit r's line, those with the most
// fixed text first. The low 32 bits of each are the pattern's number, and the
// high ones MaxUint16 less the size of its fixed text.
func (s *search) candidates(r *ranking) (found []uint64) {
	m := &s.index.lines
	var marks [1 << 16 / 64]uint64
	inLine, visited := bitmap(marks[:]), s.other
	clear(visited)
	s.terms = s.terms[:0]
	for size := 1; size <= longestGram; size *= 2 {
		eachGram(r.line.text, size, func(hash uint32) {
			inLine.add(uint32(uint16(hash)))
			if bucket := slot(hash, s.index.store.size); !visited.has(bucket) {
				visited.add(bucket)
				s.terms = append(s.terms, bucket)
			}
		})
	}
	// In a large catalog nearly every bucket misses the processor's cache. A loop
	// that only fetches them lets those waits overlap.
	s.buckets = s.buckets[:0]
	for _, b := range s.terms {
		s.buckets = append(s.buckets, m.entries[m.starts[b]:m.starts[b+1]])
	}
	tail := lastTwo(r.line.text)
	r.work += int64(len(r.line.text) * workPerTerm)
	for _, entries := range s.buckets {
		r.work += int64(len(entries) * workPerMember)
		for i := range entries {
			e := &entries[i]
			if inLine.has(uint32(e.marks[0])) && inLine.has(uint32(e.marks[1])) && inLine.has(uint32(e.marks[2])) && inLine.has(uint32(e.marks[3])) &&
				(e.tail[1] == 0 || e.tail[1] == tail[1] && (e.tail[0] == 0 || e.tail[0] == tail[0])) {
				found = append(found, uint64(math.MaxUint16-e.fixed)<<32|uint64(e.pattern))
			}
		}
	}
	slices.Sort(found)
	return found
}
