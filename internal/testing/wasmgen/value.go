package wasmgen

import (
	"encoding/binary"
	"math"
	"strings"
)

const vectorConst = "\xfd\x0c"

// function writes the code of one function.
type function struct {
	*generator
	results string
	locals  string // parameters first
	common  int    // the locals that any code may set; a spare one of each type follows
	labels  []string
	barred  [][2]int // ranges of labels that a branch must not pick
	code    []byte
	room    int  // for more instructions that hold others
	leaf    bool // it may call nothing
}

func (g *generator) define(t Type, write func(*function)) int {
	common := t.Params + letters + g.types(3)
	f := &function{
		generator: g, results: t.Results, locals: common + letters, common: len(common), labels: []string{t.Results},
		room: pick(g, 0, 10, 40, 80), leaf: g.oneIn(4),
	}
	write(f)
	return g.Add(t, f.locals[len(t.Params):], f.code)
}

func (f *function) emit(parts ...any) { f.code = append(f.code, Cat(parts...)...) }

func (f *function) spare(t byte) int { return f.common + strings.IndexByte(letters, t) }

// among picks a position in types, from first on, that has the type t.
func (f *function) among(types string, first int, t byte) int {
	for {
		if i := first + f.IntN(len(types)-first); types[i] == t {
			return i
		}
	}
}

func (f *function) local(t byte) []byte { return f.index(f.among(f.locals[:f.common], 0, t)) }

func (g *generator) constant(t byte) []byte {
	integer := pick(g, 0, 1, -1, 2, 31, 64, math.MinInt32, math.MaxInt32, math.MinInt64, g.Int64N(200), int64(g.Uint64()), int64(g.Uint64()))
	float := pick(g, 0, math.Copysign(0, -1), 1, -1.5, math.Inf(1), math.NaN(), 1<<31, 1<<63, 1e-40, (g.Float64()-0.5)*2000, g.Float64())
	switch t {
	case 'i':
		return Cat(I32Const, S(int64(int32(integer))))
	case 'I':
		return Cat(I64Const, S(integer))
	case 'f':
		return binary.LittleEndian.AppendUint32([]byte{F32Const}, math.Float32bits(float32(float)))
	case 'F':
		return binary.LittleEndian.AppendUint64([]byte{F64Const}, math.Float64bits(float))
	case 'v':
		return Cat(vectorConst, g.bytes(16))
	}
	if t == 'r' && !g.oneIn(3) {
		return Cat(RefFunc, g.index(g.IntN(len(g.signatures))))
	}
	return Cat(RefNull, typeCode(t))
}

// value pushes one value.
func (f *function) value(t byte) {
	choice := f.IntN(3)
	if f.room > 0 {
		f.room--
		choice = f.IntN(16)
	}
	switch reference := toWords[t] == nil; {
	case choice == 0:
		f.emit(f.constant(t))
	case choice == 1:
		f.emit(LocalGet, f.local(t))
	case choice == 2:
		f.emit(GlobalGet, f.index(f.among(f.globals, ownGlobals, t)))
	case choice == 3:
		f.value(t)
		f.emit(LocalTee, f.local(t))
	case choice == 4:
		f.values(string([]byte{t, t, 'i'}))
		if reference || f.oneIn(2) {
			f.emit(SelectTyped, 1, typeCode(t))
		} else {
			f.emit(Select)
		}
	case choice == 5:
		f.structure(string(t))
	case choice == 6 && t == 'i':
		f.measure()
	case reference:
		f.below(tableSize)
		f.emit(TableGet, f.index(tableOf(t)))
	default:
		f.operate(pick(f.generator, yielding[string(t)]...))
	}
}

func (f *function) values(types string) {
	for i := range len(types) {
		f.value(types[i])
	}
}

// below pushes an i32 that is nearly always below a power of two.
func (f *function) below(limit int) {
	if f.oneIn(3) {
		f.emit(I32Const, S(f.Int64N(int64(limit))))
		return
	}
	f.value('i')
	if !f.oneIn(200) {
		f.emit(I32Const, S(int64(limit-1)), I32And)
	}
}

func tableOf(t byte) int {
	if t == 'r' {
		return funcTable
	}
	return externTable
}

// measure pushes an i32 that tells of the memory, a table or a reference.
func (f *function) measure() {
	switch t := pick(f.generator, byte('r'), 'x'); f.IntN(5) {
	case 0:
		f.emit(MemorySize, 0)
	case 1:
		f.below(2)
		f.emit(MemoryGrow, 0)
	case 2:
		f.emit(TableSize, f.index(tableOf(t)))
	case 3:
		f.value(t)
		f.below(4)
		f.emit(TableGrow, f.index(tableOf(t)))
	case 4:
		f.value(t)
		f.emit(RefIsNull)
	}
}

// toWords holds, for each type but the references, code that turns a value into each of its i64s.
var toWords = map[byte][]string{'i': {"\xad"}, 'I': {""}, 'f': {"\xbc\xad"}, 'F': {"\xbd"}, 'v': {"\xfd\x1d\x00", "\xfd\x1d\x01"}}

// digest pops values into the digest, so that a wrong one shows.
func (f *function) digest(types string) {
	for i := len(types) - 1; i >= 0; i-- {
		t := types[i]
		words := toWords[t]
		if words == nil {
			words = []string{"\xd1\xad"} // ref.is_null
		}
		f.emit(LocalSet, U(f.spare(t)))
		for _, convert := range words {
			f.emit(LocalGet, U(f.spare(t)), convert, GlobalGet, digestGlobal, I64Const, 31, I64Mul, I64Add, GlobalSet, digestGlobal)
		}
	}
}
