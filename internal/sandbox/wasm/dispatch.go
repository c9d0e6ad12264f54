package wasm

import "slices"

// dispatch describes a loop of the shape that Go's compiler gives to every
// function, since WebAssembly has no goto:
//
//	loop
//	  block block ... block
//	    local.get $next
//	    br_table ...
//	  end  ;; code for one value of $next
//	  end  ;; code for another
//	  ...
//	end
//
// Every jump, forwards too, is "i32.const N; local.set $next; br loop". Metering
// those as repeats of the loop would be slow and would overcharge, so the plan
// works out where each lands. A jump forwards becomes a direct branch, which
// needs no charge, and one backwards pays for its real distance.
type dispatch struct {
	depth  int // of the loop among the open blocks
	blocks int
	local  uint32
	labels []uint32 // of the br_table; nil if the loop is not of this shape
	ends   []int64  // the weight at the end of each block so far, innermost first
}

// dispatchWeight prices the way through the br_table.
const dispatchWeight = 4

// followDispatch tracks the blocks of the latest loop's dispatch.
func (p *plan) followDispatch(in *instruction) {
	if in.op == opLoop {
		p.dispatchLoop = nil
		if in.signature.arity() == 0 {
			p.dispatchLoop = p.target(0)
			p.dispatchLoop.dispatch.depth = len(p.open) - 1
		}
		return
	}
	if p.dispatchLoop == nil {
		return
	}
	switch d := &p.dispatchLoop.dispatch; {
	case d.labels == nil && in.op == opBlock && in.signature.arity() == 0 && p.weight == p.dispatchLoop.startWeight+int64(d.blocks)+2:
		d.blocks++
	case d.labels == nil, len(p.open) <= d.depth:
		p.dispatchLoop = nil
	case in.op == opEnd && len(p.open) == d.depth+d.blocks-len(d.ends) && len(d.ends) < d.blocks:
		d.ends = append(d.ends, p.weight)
	}
}

// findDispatch completes the shape if nothing but its blocks and one local.get
// stand between the latest loop's header and this br_table.
func (p *plan) findDispatch(in *instruction) {
	l := p.dispatchLoop
	if l != nil && p.recent[1].op == opLocalGet && p.weight == l.startWeight+int64(l.dispatch.blocks)+3 {
		l.dispatch.local, l.dispatch.labels = p.recent[1].index, slices.Clone(in.labels)
	}
}

// resolveDispatch says where a branch to a loop lands, if that is known: at the
// end of an open block, with its label, or else at an earlier weight.
func (p *plan) resolveDispatch(in *instruction, l *loop) (label uint32, landing int64, known bool) {
	d := &l.dispatch
	next, set := p.recent[0], p.recent[1]
	if l != p.dispatchLoop || d.labels == nil || next.op != opI32Const || set.op != opLocalSet || set.index != d.local {
		return 0, 0, false
	}
	switch block := d.labels[min(next.index, uint32(len(d.labels)-1))]; {
	case block >= uint32(d.blocks):
		return 0, 0, false
	case block < uint32(len(d.ends)):
		return 0, d.ends[block], true
	default:
		return in.index - (uint32(d.blocks) - block), 0, true
	}
}
