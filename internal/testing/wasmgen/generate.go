package wasmgen

import (
	"math/rand/v2"
	"strconv"
	"strings"
)

// A generated module imports only functions of the type (i64) -> i64, and
// exports "memory" and these functions, which end whatever their arguments are.
const (
	// Entries is the number of functions (i64) -> i64, named "0", "1" and so on.
	Entries = 4 + operatorsPerModule
	// GlobalsExport takes nothing and returns each mutable global that is not a
	// reference as an i64, or as two for a v128.
	GlobalsExport = "globals"
	// ResetExport takes nothing, and sets each mutable global to a constant.
	ResetExport = "reset"
	// ReferencesExport is () -> i64, a digest of the tables and reference globals.
	ReferencesExport = "references"
)

// operatorsPerModule entries each run one operator, so that modules of
// consecutive seeds run them all, whatever chance does.
const operatorsPerModule = 8

// The globals and tables of every generated module.
const (
	digestGlobal = iota // takes in the values that the code computes
	stepsGlobal         // counts down, so that loops and recursion end
	ownGlobals

	callTable   = 0 // holds every function, in order
	funcTable   = 1
	externTable = 2
	tableSize   = 8
)

type generator struct {
	*rand.Rand
	Module
	signatures []Type // of the functions that code may call
	globals    string
	mutable    []bool
}

// Generate returns a valid module, the same for the same seed. It behaves alike
// on every correct engine.
func Generate(seed uint64) []byte {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	entry := Type{"I", "I"}
	for i := range g.IntN(3) {
		g.Imports = append(g.Imports, Cat(Sized("env"), Sized("f", strconv.Itoa(i)), 0, U(g.TypeIndex(entry))))
		g.signatures = append(g.signatures, entry)
	}
	for range 2 + g.IntN(5) {
		g.signatures = append(g.signatures, Type{g.types(4), g.types(3)})
	}
	g.declareGlobals()
	g.declareStorage()
	for _, t := range g.signatures[len(g.Imports):] {
		g.define(t, (*function).body)
	}
	for i := range Entries {
		g.Export(strconv.Itoa(i), g.define(entry, func(f *function) {
			f.emit(I32Const, S(200), GlobalSet, stepsGlobal, LocalGet, 0)
			f.digest("I")
			if i < operatorsPerModule {
				o := operators[(seed*operatorsPerModule+uint64(i))%uint64(len(operators))]
				f.room = 0
				f.operate(o)
				f.digest(o.results)
			} else {
				for _, part := range []func(){f.dispatch, f.statement, func() { f.digest(f.call()) }, f.statement, f.statements} {
					f.room = 20
					part()
				}
			}
			f.emit(GlobalGet, digestGlobal)
		}))
	}
	if g.oneIn(2) {
		g.Start = U(g.define(Type{}, func(f *function) { f.emit(LocalGet, f.spare('I'), I64Const, 7, I64Add); f.digest("I") }))
	}
	g.exportState()
	return g.Bytes()
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) anyType() byte { return pick(g, []byte("iiiIIfFvvvrx")...) }

func (g *generator) types(most int) string {
	return string(Each(g.IntN(most+1), func(int) []byte { return []byte{g.anyType()} }))
}

// index encodes an integer, now and then padded as linkers leave them.
func (g *generator) index(n int) []byte {
	encoded := U(n)
	if g.oneIn(8) {
		for range 1 + g.IntN(5-len(encoded)) {
			encoded[len(encoded)-1] |= 0x80
			encoded = append(encoded, 0)
		}
	}
	return encoded
}

func (g *generator) declareGlobals() {
	g.globals = "Ii" + letters + g.types(pick(g, 3, 60)) // enough, at times, for several groups
	for i := range len(g.globals) {
		t, mutable := g.globals[i], 0
		if i < ownGlobals || !g.oneIn(4) {
			mutable = 1
		}
		init := g.constant(t)
		if first, ok := map[byte]int{'i': I32Add, 'I': I64Add}[t]; ok && g.oneIn(2) {
			init = Cat(init, g.constant(t), first+g.IntN(3))
		}
		g.Globals, g.mutable = append(g.Globals, Cat(typeCode(t), mutable, init, End)), append(g.mutable, mutable == 1)
	}
}

// The passive segments that code may copy from, after the active one of each kind.
const (
	passiveData     = 1
	passiveFuncs    = 1
	passiveExterns  = 2
	passiveSegments = 4 // entries in each
)

func (g *generator) declareStorage() {
	g.Memories = [][]byte{{1, 1, 3}}
	g.Exports = [][]byte{Cat(Sized("memory"), 2, 0)}
	n := len(g.signatures)
	g.Tables = [][]byte{Cat(FuncRef, 0, n), {FuncRef, 1, tableSize, 2 * tableSize}, {typeCode('x'), 1, tableSize, 2 * tableSize}}

	offset := func(n int) []byte {
		if g.oneIn(2) {
			return Cat(I32Const, S(int64(n)), End)
		}
		return Cat(I32Const, S(int64(n+6)), I32Const, 2, I32Const, 3, I32Mul, I32Sub, End)
	}
	indices := Cat(passiveSegments, Each(passiveSegments, func(int) []byte { return g.index(g.IntN(n)) }))
	expressions := func(t byte) []byte {
		return Cat(passiveSegments, Each(passiveSegments, func(int) []byte { return Cat(g.constant(t), End) }))
	}
	g.Elements = [][]byte{
		pick(g, Cat(0, offset(0), n, Each(n, g.index)), Cat(4, offset(0), n, Each(n, func(i int) []byte { return Cat(RefFunc, i, End) }))),
		pick(g, Cat(1, 0, indices), Cat(5, FuncRef, expressions('r'))),
		Cat(5, typeCode('x'), expressions('x')),
		pick(g, Cat(2, funcTable, offset(2), 0, indices), Cat(6, funcTable, offset(1), FuncRef, expressions('r'))),
		pick(g, Cat(3, 0, indices), Cat(7, FuncRef, expressions('r'))),
	}
	g.Data = [][]byte{Cat(0, offset(g.IntN(64)), Sized(g.bytes(2000))), Cat(1, Sized(g.bytes(64))), Cat(2, 0, offset(1900), Sized(g.bytes(500)))}
}

func (g *generator) bytes(n int) []byte {
	return Each(n, func(int) []byte { return []byte{byte(g.Uint32())} })
}

func (g *generator) exportState() {
	var words int
	var code, sets []byte
	for i := range len(g.globals) {
		if g.mutable[i] {
			sets = Cat(sets, g.constant(g.globals[i]), GlobalSet, U(i))
			for _, convert := range toWords[g.globals[i]] {
				code, words = Cat(code, GlobalGet, U(i), convert), words+1
			}
		}
	}
	g.Export(ResetExport, g.Add(Type{}, "", sets))
	g.Export(GlobalsExport, g.Add(Type{Results: strings.Repeat("I", words)}, "", code))
	g.Export(ReferencesExport, g.define(Type{Results: "I"}, func(f *function) {
		for _, table := range []int{funcTable, externTable} {
			f.emit(TableSize, table)
			f.digest("i")
			for i := range tableSize {
				f.emit(I32Const, i, TableGet, table, RefIsNull)
				f.digest("i")
			}
		}
		for i := range len(g.globals) {
			if t := g.globals[i]; toWords[t] == nil {
				f.emit(GlobalGet, U(i))
				f.digest(string(t))
			}
		}
		f.emit(GlobalGet, digestGlobal)
	}))
}
