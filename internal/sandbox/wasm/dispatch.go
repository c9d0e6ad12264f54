package wasm

import "slices"

// dispatch describes a loop of the shape that Go's compiler gives to every
// function, since WebAssembly has no goto:
//
//	loop
//	  block block ... block
//	    local.get $next
//	    br_table ...
//	  end  ;; case 0
//	  end  ;; case 1
//	  ...
//	end
//
// Every jump is "i32.const N; local.set $next; br loop". That is an indirect branch,
// and it makes a compiler keep every local alive through the whole function. So the
// loop is written anew: a jump forwards becomes a direct branch, and the cases that
// a jump backwards repeats get a loop of their own.
//
// A goroutine can resume in any case, so each new loop of several cases begins with
// its part of the br_table. An added local, the entry, says where to go on.
type dispatch struct {
	next   uint32   // the local
	labels []uint32 // the case for each value of next, in ascending order
	// lastSource is, for each case, the last one that jumps back to it, or -1.
	lastSource []int
	jumps      int
	cases      decoder // at the start of case 0
}

// maxRebuiltDepth bounds the nesting of the new loops, and so the copies of the br_table.
const maxRebuiltDepth = 8

// rebuildDispatch returns b with its dispatch loops written anew, and the number of
// jumps that no longer pass through them.
func (m *Module) rebuildDispatch(b body) (_ body, jumps int) {
	w := loopWriter{entry: b.count}
	var in instruction
	for d := m.decode(&b); d.next(&in); {
		if in.op != opLoop || in.signature.arity() > 0 {
			continue
		}
		if found := readDispatchHeader(d); found != nil && found.readCases(d) {
			w.raw(b.code[w.done:in.from]...)
			w.rebuild(found)
			jumps += found.jumps
		}
	}
	if w.done == 0 {
		return b, 0
	}
	b.code, b.rebuilt = append(w.data, b.code[w.done:]...), true
	return b.withLocals(1), jumps
}

// readDispatchHeader reads from a loop's start to its first case. If the loop is of
// another shape, it returns nil and leaves d where it was.
func readDispatchHeader(d *decoder) *dispatch {
	ahead, blocks := *d, 0
	var in instruction
	for ahead.next(&in); in.op == opBlock && in.signature.arity() == 0; ahead.next(&in) {
		blocks++
	}
	found := &dispatch{next: in.index}
	if in.op != opLocalGet || !ahead.next(&in) || in.op != opBrTable {
		return nil
	}
	found.labels = slices.Clone(in.labels)
	if ahead.next(&in); in.op != opEnd || !slices.IsSorted(found.labels) || int(slices.Max(found.labels)) >= blocks {
		return nil
	}
	*d, found.cases, found.lastSource = ahead, ahead, slices.Repeat([]int{-1}, blocks)
	return found
}

// readCases finds the jumps, and reports whether they are the only branches to the
// loop and its blocks.
func (s *dispatch) readCases(d *decoder) bool {
	var in instruction
	var recent [2]instruction
	for current := range s.lastSource {
		blocksLeft := uint32(len(s.lastSource) - 1 - current)
		for depth := d.depth; ; recent[0], recent[1] = recent[1], in {
			inner := uint32(d.depth - depth)
			if d.next(&in); d.depth < depth {
				recent[1] = in
				break
			}
			if in.op == opBr && in.index == inner+blocksLeft && recent[0].op == opI32Const && recent[1].op == opLocalSet && recent[1].index == s.next {
				if target := s.caseOf(recent[0].index); target <= current {
					s.lastSource[target] = current
				}
				s.jumps++
			} else if slices.ContainsFunc(in.targets(), func(label uint32) bool { return label >= inner && label <= inner+blocksLeft }) {
				return false
			}
		}
	}
	return true
}

func (s *dispatch) caseOf(value uint32) int {
	return int(s.labels[min(value, uint32(len(s.labels)-1))])
}

// valueOf returns the least value of next that leads to the case or a later one.
func (s *dispatch) valueOf(target int) int {
	value, _ := slices.BinarySearch(s.labels, uint32(target))
	return value
}

// region is a range of cases: a single one, a loop, or the whole of a dispatch.
type region struct {
	first, last int
	parts       []*region // nil for a single case
	current     int       // the part that is being written
}

// regions nests the cases in loops. Where two loops overlap, the first is made to
// hold all of the second.
func (s *dispatch) regions() *region {
	open := []*region{{last: len(s.lastSource) - 1}}
	add := func(part *region) { open[len(open)-1].parts = append(open[len(open)-1].parts, part) }
	for n, source := range s.lastSource {
		for open[len(open)-1].last < n {
			open = open[:len(open)-1]
		}
		for _, r := range open {
			r.last = max(r.last, source)
		}
		if source >= 0 && len(open) <= maxRebuiltDepth {
			loop := &region{first: n, last: source}
			add(loop)
			open = append(open, loop)
		}
		add(&region{first: n, last: n})
	}
	return open[0]
}

// partOf returns the index of the part that holds a case.
func (r *region) partOf(target int) int {
	n, _ := slices.BinarySearchFunc(r.parts, target, func(part *region, target int) int { return part.last - target })
	return n
}

// blocksLeft counts the open blocks, each of which ends before a part to come.
func (r *region) blocksLeft() int { return len(r.parts) - 1 - r.current }

// loopWriter writes the dispatch loops of one function anew.
type loopWriter struct {
	writer
	*dispatch
	done  int    // how much of the old code is written
	entry uint32 // the added local
	open  []*region
}

func (w *loopWriter) rebuild(s *dispatch) {
	w.dispatch = s
	w.indexed(opLocalGet, s.next)
	w.indexed(opLocalSet, w.entry)
	w.region(opBlock, s.regions())
	w.done = s.cases.pos
}

func (w *loopWriter) region(op byte, r *region) {
	w.raw(op, typeEmpty)
	w.open = append(w.open, r)
	if len(r.parts) > 1 {
		w.table(r)
	}
	for n, part := range r.parts {
		if r.current = n; len(r.parts) > 1 {
			if n > 0 && len(part.parts) > 1 {
				w.setEntry(part.first) // for the part before, which falls into this loop
			}
			w.raw(opEnd)
		}
		if part.parts == nil {
			w.copyCase(part.first)
		} else {
			w.region(opLoop, part)
		}
	}
	w.open = w.open[:len(w.open)-1]
	w.raw(opEnd)
}

// table opens a block for each part, and branches to the one that the entry names.
// The usual entry is tested first, which spares the indirect branch.
func (w *loopWriter) table(r *region) {
	for range r.parts {
		w.raw(opBlock, typeEmpty)
	}
	from := w.valueOf(r.first)
	labels := w.labels[from:w.valueOf(r.last+1)]
	w.indexed(opLocalGet, w.entry)
	w.i32Const(int32(from))
	w.raw(opI32Eq)
	w.indexed(opBrIf, uint32(r.partOf(int(labels[0]))))
	w.indexed(opLocalGet, w.entry)
	w.i32Const(int32(from))
	w.raw(opI32Sub)
	w.indexed(opBrTable, uint32(len(labels)-1))
	for _, target := range labels {
		w.u32(uint32(r.partOf(int(target))))
	}
}

func (w *loopWriter) setEntry(target int) {
	w.i32Const(int32(w.valueOf(target)))
	w.indexed(opLocalSet, w.entry)
}

// copyCase writes a case's code, with new labels for the branches that leave it.
func (w *loopWriter) copyCase(current int) {
	d := &w.cases
	oldOpen, newOpen := uint32(len(w.lastSource)-current), uint32(0)
	for _, r := range w.open {
		newOpen += uint32(r.blocksLeft() + 1)
	}
	var in instruction
	var constant uint32
	for depth := d.depth; d.next(&in) && d.depth >= depth; {
		inner := uint32(d.depth - depth)
		switch {
		case in.op == opBr && in.index == inner+oldOpen-1:
			w.jump(current, w.caseOf(constant), int(inner))
		case in.op == opBr, in.op == opBrIf, in.op == opBrTable:
			if w.raw(byte(in.op)); in.op == opBrTable {
				w.length(len(in.labels) - 1)
			}
			for _, label := range in.targets() {
				if label >= inner {
					label += newOpen - oldOpen
				}
				w.u32(label)
			}
		case in.op == opI32Const:
			constant = in.index
			fallthrough
		default:
			w.raw(d.data[in.from:in.to]...)
		}
	}
}

// jump branches to a case, through the innermost region that holds it.
func (w *loopWriter) jump(current, target, label int) {
	for _, r := range slices.Backward(w.open) {
		if target < r.first || target > r.last {
			label += r.blocksLeft() + 1
			continue
		}
		if target <= current {
			label += r.blocksLeft()
		} else {
			label += r.partOf(target) - r.current - 1
			r = r.parts[r.partOf(target)]
		}
		if len(r.parts) > 1 {
			w.setEntry(target)
		}
		w.indexed(opBr, uint32(label))
		return
	}
}
