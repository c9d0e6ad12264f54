package wasmgen

import (
	"slices"
	"strconv"
	"strings"
)

// Shape is a family of valid modules that are costly to compile, the more so
// the larger n is.
type Shape struct {
	Name string
	Make func(n int) []byte
}

// Shapes returns a family for each way that we know of making a compiler work hard.
func Shapes() []Shape {
	get, wide := Cat(LocalGet, 0), strings.Repeat("I", 1000)
	diamond := Cat(get, If, Void, get, Call, 0, End)
	loop := Cat(Loop, Void, get, BrIf, 0, End)
	fill := func(n int) []byte { // gives each local a value that cannot be computed again
		return Each(n, func(i int) []byte { return Cat(get, I32Load, 2, U(4*i), LocalSet, U(i+1)) })
	}
	use := func(n int) []byte {
		return Each(n, func(i int) []byte { return Cat(get, LocalGet, U(i+1), I32Store, 2, U(4*i)) })
	}
	nest := func(n int, inner []byte) []byte {
		return Cat(Repeat(n, Loop, Void), inner, Repeat(n, get, BrIf, 0, End))
	}
	labels := func(n, of int) []byte {
		return Cat(get, BrTable, U(n), Each(n+1, func(i int) []byte { return U(i % of) }))
	}
	chain := func(step ...any) func(int) []byte {
		return func(n int) []byte { return costly(0, Repeat(n, step...)).Bytes() }
	}
	return []Shape{
		{"nested blocks", func(n int) []byte {
			return costly(0, Repeat(n, Block, Void, get, BrIf, 0), Repeat(n, get, Call, 0, End)).Bytes()
		}},
		{"nested ifs", func(n int) []byte { return costly(0, Repeat(n, get, If, Void), Repeat(n, get, Call, 0, End)).Bytes() }},
		{"nested loops", func(n int) []byte { return costly(0, nest(n, nil)).Bytes() }},
		{"nested loops and locals", func(n int) []byte { return costly(n, fill(n), nest(n, use(n))).Bytes() }},
		{"nested loops that set locals", func(n int) []byte { return costly(n, nest(n, Cat(use(n), fill(n)))).Bytes() }},
		{"ifs in nested loops", func(n int) []byte { return costly(0, nest(100, Repeat(n, diamond))).Bytes() }},
		{"ifs in a row", chain(diamond)},
		{"loops in a row", chain(loop)},
		{"empty blocks", chain(Block, Void, End)},
		{"chains behind dead branches", chain(Block, Void, get, If, Void, Unreachable, Br, 1, End, Repeat(200, Block, Void, End), End)},
		{"chains beside dead arms", chain(get, If, Void, Repeat(200, Block, Void, End), Else, Unreachable, End)},
		{"branches to one label", chain(get, BrIf, 0)},
		{"branches to one block", func(n int) []byte {
			return costly(0, Block, Void, Repeat(n, get, I32Load, 2, 0, LocalTee, 0, BrIf, 0), End, get, Call, 0).Bytes()
		}},
		{"branches to one loop", func(n int) []byte {
			return costly(0, Loop, Void, Repeat(n, get, I32Load, 2, 0, LocalTee, 0, BrIf, 0), End).Bytes()
		}},
		{"table of one label", func(n int) []byte { return costly(0, Block, Void, labels(n, 1), End).Bytes() }},
		{"table and locals", func(n int) []byte { return costly(n, fill(n), Block, Void, labels(n, 1), End, use(n)).Bytes() }},
		{"dispatch", func(n int) []byte {
			return costly(20, Loop, Void, Repeat(n, Block, Void), labels(n, n), Each(n, func(i int) []byte {
				return Cat(End, LocalGet, 1+i%20, I32Load, 2, 0, LocalTee, 1+(i+7)%20, If, Void, I32Const, S(int64(i*7%n)), LocalSet, 0, Br, U(n-i), End)
			}), End).Bytes()
		}},
		{"dispatch with overlapping loops", func(n int) []byte {
			table := Cat(get, BrTable, U(n-1), Each(n, U))
			return costly(20, Loop, Void, Repeat(n, Block, Void), table, Each(n, func(i int) []byte {
				return Cat(End, LocalGet, 1+i%20, I32Load, 2, 0, LocalTee, 1+(i+7)%20, If, Void, I32Const, S(int64(i*7%n)), LocalSet, 0, Br, U(n-i), End)
			}), End).Bytes()
		}},
		{"returns", chain(get, I32Load, 2, 0, If, Void, Return, End)},
		{"branches to an outer loop", func(n int) []byte { return costly(0, nest(2, Repeat(n, get, I32Load, 2, 0, BrIf, 1))).Bytes() }},
		{"locals across ifs", func(n int) []byte { return costly(n, fill(n), Repeat(n, diamond), use(n)).Bytes() }},
		{"locals across loops", func(n int) []byte { return costly(n, fill(n), Repeat(n, loop), use(n)).Bytes() }},
		{"locals that meet", func(n int) []byte {
			return costly(n, Block, Void, Each(n, func(i int) []byte { return Cat(get, I32Load, 2, U(4*i), LocalTee, U(i+1), BrIf, 0) }), End, use(n)).Bytes()
		}},
		{"locals across calls", func(n int) []byte { return costly(n, fill(n), Repeat(n, get, Call, 0), use(n)).Bytes() }},
		{"operands", func(n int) []byte {
			return costly(0, Repeat(n, get, I32Load, 2, 0), Repeat(n-1, I32Add), Call, 0).Bytes()
		}},
		{"operands across ifs", func(n int) []byte {
			return costly(0, Repeat(n, get, I32Load, 2, 0), Repeat(n, diamond), Repeat(n-1, I32Add), Call, 0).Bytes()
		}},
		{"addresses across branches", func(n int) []byte {
			return costly(0, get, Repeat(n, I32Load, 2, 0), Call, 0, Repeat(n, get, BrIf, 0)).Bytes()
		}},
		{"arithmetic", func(n int) []byte { return costly(0, get, Repeat(n, get, I32Mul), Call, 0).Bytes() }},
		{"one-byte arithmetic", func(n int) []byte { return costly(0, get, Repeat(n, I32Eqz), Call, 0).Bytes() }},
		{"divisions", func(n int) []byte { return costly(0, get, Repeat(n, get, I32DivS), Call, 0).Bytes() }},
		{"conversions", func(n int) []byte { return costly(0, get, 0xad, Repeat(n, 0xba, 0xb1), 0xa7, Call, 0).Bytes() }},
		{"loads", func(n int) []byte { return costly(0, get, Repeat(n, I32Load, 2, 0), Call, 0).Bytes() }},
		{"calls", chain(get, Call, 0)},
		{"indirect calls", chain(get, get, CallIndirect, 0, 0)},
		{"fills", chain(get, get, get, MemoryFill, 0)},
		{"copies", chain(get, get, get, MemoryCopy, 0, 0)},
		{"table fills", chain(get, RefNull, FuncRef, get, TableFill, 0)},
		{"table copies", chain(get, get, get, TableCopy, 0, 0)},
		{"table reads", chain(get, TableGet, 0, RefIsNull, LocalSet, 0)},
		{"functions", func(n int) []byte { return functions(costly(0), n, Type{}, "") }},
		{"large functions", func(n int) []byte {
			m := costly(0)
			for range 8 {
				m.Add(Type{Params: "i"}, "", get, Repeat(n, get, I32DivS), Call, 0)
			}
			return m.Bytes()
		}},
		{"functions with locals", func(n int) []byte { return functions(costly(0), n, Type{}, strings.Repeat("i", 5000)) }},
		{"functions with parameters", func(n int) []byte { return functions(costly(0), n, Type{Params: wide}, "") }},
		{"functions and globals", func(n int) []byte { return functions(withGlobals(costly(0), 1000), n, Type{}, "") }},
		{"globals", func(n int) []byte { return withGlobals(costly(0), n).Bytes() }},
		{"globals across calls", func(n int) []byte { return withGlobals(costly(0, Repeat(n, get, Call, 0)), n).Bytes() }},
		{"globals across loops", func(n int) []byte {
			return withGlobals(costly(0, Repeat(n, loop), Each(n, func(i int) []byte { return Cat(get, GlobalGet, U(i), I32Store, 2, 0) })), n).Bytes()
		}},
		{"exports", func(n int) []byte {
			m := costly(0)
			function := m.Add(Type{Params: wide}, "")
			for i := range n {
				m.Export(strconv.Itoa(i), function)
			}
			return m.Bytes()
		}},
		{"active elements", func(n int) []byte { return elements(n, 1, Cat(0, I32Const, 0, End, U(n), Repeat(n, 0))) }},
		{"active expressions", func(n int) []byte { return elements(n, 1, Cat(4, I32Const, 0, End, U(n), Repeat(n, RefFunc, 0, End))) }},
		{"passive elements", func(n int) []byte { return elements(1, 1, Cat(1, 0, U(n), Repeat(n, 0))) }},
		{"passive expressions", func(n int) []byte { return elements(1, 1, Cat(5, FuncRef, U(n), Repeat(n, RefFunc, 0, End))) }},
		{"element segments", func(n int) []byte { return elements(1, n, Cat(4, I32Const, 0, End, 1, RefFunc, 0, End)) }},
		{"data segments", func(n int) []byte {
			m := costly(0, DataDrop, 0)
			m.Data = slices.Repeat([][]byte{{1, 1, 0}}, n)
			return m.Bytes()
		}},
		{"shuffles", func(n int) []byte {
			splat := Cat(get, Vector, 0x11)
			return costly(0, splat, Repeat(n, splat, Vector, 0x0d, "\x1f\x02\x11\x04\x05\x16\x07\x08\x19\x00\x0b\x1c\x0d\x0e\x01\x03"), Vector, 0x53, Call, 0).Bytes()
		}},
		{"vector conversions", func(n int) []byte {
			return costly(0, get, Vector, 0x11, Repeat(n, Vector, 0xf9, 1), Vector, 0x53, Call, 0).Bytes()
		}},
		{"types", func(n int) []byte {
			m := costly(0)
			for i := range n {
				m.Types = append(m.Types, Type{Params: strings.NewReplacer("0", "i", "1", "I", "2", "f", "3", "F").Replace(strconv.FormatInt(int64(i), 4))})
			}
			return m.Bytes()
		}},
		{"wide types", func(n int) []byte {
			m := costly(0)
			for i := range n {
				m.Types = append(m.Types, Type{wide[i%1000:], wide[i/1000:]})
			}
			return m.Bytes()
		}},
		{"wide calls", func(n int) []byte { return passing(wide, Repeat(n, Call, 2)) }},
		{"wide blocks", func(n int) []byte {
			return passing(wide, Repeat(n, Block, 1, I32Const, 0, I32Load, 2, 0, BrIf, 0, End))
		}},
		{"wide loops", func(n int) []byte {
			return passing(wide, Repeat(n, Loop, 1, I64Const, 1, I32Const, 0, I32Load, 2, 0, BrIf, 0, Drop, End))
		}},
		{"wide returns", func(n int) []byte { return passing(wide, Repeat(n, I32Const, 0, I32Load, 2, 0, BrIf, 0)) }},
		{"wide table", func(n int) []byte {
			return passing(wide, Cat(I32Const, 0, I32Load, 2, 0, BrTable, U(n), Repeat(n+1, 0)))
		}},
	}
}

// costly returns a module whose function 1 is the code. It and function 0 take an i32.
func costly(locals int, code ...any) *Module {
	m := &Module{Memories: [][]byte{{0, 1}}, Tables: [][]byte{{FuncRef, 0, 1}}}
	m.Add(Type{Params: "i"}, "")
	m.Export("run", m.Add(Type{Params: "i"}, strings.Repeat("i", locals), code...))
	return m
}

// functions adds n exported functions, since an engine may compile an entry for each.
func functions(m *Module, n int, t Type, locals string) []byte {
	for i := range n {
		m.Export(strconv.Itoa(i), m.Add(t, locals))
	}
	return m.Bytes()
}

func elements(tableSize, n int, segment []byte) []byte {
	m := costly(0)
	m.Tables, m.Elements = [][]byte{Cat(FuncRef, 0, U(tableSize))}, slices.Repeat([][]byte{segment}, n)
	return m.Bytes()
}

func withGlobals(m *Module, n int) *Module {
	m.Globals = slices.Repeat([][]byte{{I32, 1, I32Const, 0, End}}, n)
	m.Add(Type{}, "", Each(n, func(i int) []byte { return Cat(I32Const, 1, GlobalSet, U(i)) }))
	return m
}

// passing returns a module whose function 2, of type 1, runs the code on its
// parameters and returns them.
func passing(values string, code []byte) []byte {
	m := costly(0)
	m.Add(Type{values, values}, "", Each(len(values), func(i int) []byte { return Cat(LocalGet, U(i)) }), code)
	return m.Bytes()
}
