package wasm

// Opcodes counts each instruction in the module's code, its prefix in the high byte.
func (m *Module) Opcodes(counts map[uint16]int) {
	var in instruction
	for i := range m.bodies {
		for d := m.decode(&m.bodies[i]); d.next(&in); {
			counts[in.op]++
		}
	}
}

// AcceptedOpcodes asks the decoder which instructions it knows.
func AcceptedOpcodes() (accepted []uint16) {
	m := &Module{
		types: []Signature{{}}, functions: []uint32{0}, tables: []table{{}}, globals: []global{{}}, hasMemory: true,
		elements: []element{{}}, segments: []segment{{}}, dataCount: new(uint32), referenced: map[uint32]bool{0: true},
	}
	try := func(code []byte) {
		for _, immediates := range [][]byte{make([]byte, 20), {typeFuncRef}, {1, typeI32}} {
			var in instruction
			err := func() (err error) {
				defer catch(&err)
				m.decode(&body{count: 1, code: append(code, immediates...)}).next(&in)
				return nil
			}()
			if err == nil {
				accepted = append(accepted, in.op)
				return
			}
		}
	}
	for first := range 256 {
		if first < opPrefixGC {
			try([]byte{byte(first)})
			continue
		}
		for sub := range uint32(512) {
			var w writer
			w.indexed(byte(first), sub)
			try(w.data)
		}
	}
	return accepted
}

// JumpsThreaded counts the jumps through a dispatch loop that become direct.
func (m *Module) JumpsThreaded() (n int) {
	for _, b := range m.bodies {
		_, jumps := m.rebuildDispatch(b)
		n += jumps
	}
	return n
}

// FunctionsWithMergedChecks counts the functions in which accesses come to share a base.
func (m *Module) FunctionsWithMergedChecks() (n int) {
	o := newOptimiser(m)
	for i, b := range m.bodies {
		if o.optimise(i).count > b.count+1 { // the first added local is the entry
			n++
		}
	}
	return n
}

// UnbalancedBlocks counts the blocks at whose end the stack, as the measurer
// would count it, is not as high as their type demands.
func (m *Module) UnbalancedBlocks() (n int) {
	type block struct {
		base      int64
		signature Signature
		dead      bool
	}
	for i := range m.bodies {
		var in instruction
		var height int64
		open := []block{{signature: m.signature(uint32(len(m.Imports) + i))}}
		for d := m.decode(&m.bodies[i]); d.next(&in); {
			height += in.stackEffect()
			switch top := &open[len(open)-1]; in.op {
			case opBlock, opLoop, opIf:
				open = append(open, block{base: height - int64(len(in.signature.Params)), signature: in.signature})
			case opCall, opCallIndirect:
				height += int64(len(in.signature.Results) - len(in.signature.Params))
			case opBr, opBrTable, opReturn, opUnreachable:
				top.dead = true
			case opElse, opEnd:
				if !top.dead && height != top.base+int64(len(top.signature.Results)) {
					n++
				}
				if height, top.dead = top.base+int64(len(top.signature.Params)), false; in.op == opEnd {
					height, open = top.base+int64(len(top.signature.Results)), open[:len(open)-1]
				}
			}
		}
	}
	return n
}

// ShareOfAllowance returns how near the module comes to any limit on compile cost, from 0 to 1.
func (m *Module) ShareOfAllowance() float64 {
	allowed, total, worst := m.estimate.allowed, m.estimate.sum(), m.estimate.worst
	return max(total.nanoseconds/allowed.nanoseconds, total.bytes/allowed.bytes,
		worst.nanoseconds/maxFunctionNanoseconds, worst.bytes/maxFunctionMemory)
}
