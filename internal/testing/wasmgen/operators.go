package wasmgen

import (
	"fmt"
	"strconv"
	"strings"
)

// operator is an instruction that only turns operands into a result or a store.
type operator struct {
	prefix, code      int
	operands, results string
	align             int  // its largest alignment as a power of two, or -1 if it uses no memory
	lanes             int  // if it names a lane
	nan               byte // f or F if it may make a NaN of that width, whose bits are the engine's choice
}

// Each entry is FIRST[-LAST]=OPERANDS:RESULTS, with the codes in hexadecimal, and
// then any of @ALIGNMENT, #LANES and ~NAN.
const (
	plainOperators = `
28=i:i@2 29=i:I@3 2a=i:f@2 2b=i:F@3 2c-2d=i:i@0 2e-2f=i:i@1 30-31=i:I@0 32-33=i:I@1 34-35=i:I@2
36=ii:@2 37=iI:@3 38=if:@2 39=iF:@3 3a=ii:@0 3b=ii:@1 3c=iI:@0 3d=iI:@1 3e=iI:@2
45=i:i 46-4f=ii:i 50=I:i 51-5a=II:i 5b-60=ff:i 61-66=FF:i 67-69=i:i 6a-78=ii:i 79-7b=I:I 7c-8a=II:I
8b-91=f:f~f 92-98=ff:f~f 99-9f=F:F~F a0-a6=FF:F~F a7=I:i a8-a9=f:i aa-ab=F:i ac-ad=i:I ae-af=f:I b0-b1=F:I
b2-b3=i:f b4-b5=I:f b6=F:f~f b7-b8=i:F b9-ba=I:F bb=f:F~F bc=f:i bd=F:I be=i:f bf=I:F c0-c1=i:i c2-c4=I:I`
	miscOperators   = `0-1=f:i 2-3=F:i 4-5=f:I 6-7=F:I`
	vectorOperators = `
0=i:v@4 1-6=i:v@3 7=i:v@0 8=i:v@1 9=i:v@2 a=i:v@3 b=iv:@4 d-e=vv:v f-11=i:v 12=I:v 13=f:v 14=F:v
15-16=v:i#16 17=vi:v#16 18-19=v:i#8 1a=vi:v#8 1b=v:i#4 1c=vi:v#4 1d=v:I#2 1e=vI:v#2 1f=v:f#4 20=vf:v#4 21=v:F#2 22=vF:v#2
23-4c=vv:v 4d=v:v 4e-51=vv:v 52=vvv:v 53=v:i
54=iv:v@0#16 55=iv:v@1#8 56=iv:v@2#4 57=iv:v@3#2 58=iv:@0#16 59=iv:@1#8 5a=iv:@2#4 5b=iv:@3#2 5c=i:v@2 5d=i:v@3
5e=v:v~f 5f=v:v~F 60-62=v:v 63-64=v:i 65-66=vv:v 67-6a=v:v~f 6b-6d=vi:v 6e-73=vv:v 74-75=v:v~F 76-79=vv:v 7a=v:v~F 7b=vv:v
7c-81=v:v 82=vv:v 83-84=v:i 85-86=vv:v 87-8a=v:v 8b-8d=vi:v 8e-93=vv:v 94=v:v~F 95-99=vv:v 9b-9f=vv:v
a0-a1=v:v a3-a4=v:i a7-aa=v:v ab-ad=vi:v ae=vv:v b1=vv:v b5-ba=vv:v bc-bf=vv:v
c0-c1=v:v c3-c4=v:i c7-ca=v:v cb-cd=vi:v ce=vv:v d1=vv:v d5-df=vv:v
e0-e1=v:v e3=v:v~f e4-eb=vv:v~f ec-ed=v:v ef=v:v~F f0-f7=vv:v~F f8-ff=v:v`
)

const vectorShuffle = 0x0d

// operators holds them all, and yielding holds them by their results.
var operators, yielding = func() (all []operator, byResults map[string][]operator) {
	all = append(append(parseOperators(0, plainOperators), parseOperators(Misc, miscOperators)...), parseOperators(Vector, vectorOperators)...)
	byResults = map[string][]operator{}
	for _, o := range all {
		byResults[o.results] = append(byResults[o.results], o)
	}
	return all, byResults
}()

func parseOperators(prefix int, table string) (parsed []operator) {
	for entry := range strings.FieldsSeq(table) {
		o := operator{prefix: prefix, align: -1}
		entry, nan, found := strings.Cut(entry, "~")
		if found {
			o.nan = nan[0]
		}
		entry, lanes, _ := strings.Cut(entry, "#")
		o.lanes, _ = strconv.Atoi(lanes)
		entry, align, found := strings.Cut(entry, "@")
		if found {
			o.align, _ = strconv.Atoi(align)
		}
		codes, types, _ := strings.Cut(entry, "=")
		o.operands, o.results, _ = strings.Cut(types, ":")
		var last int
		_, _ = fmt.Sscanf(codes, "%x-%x", &o.code, &last) // a lone code leaves last at 0
		for last = max(last, o.code); o.code <= last; o.code++ {
			parsed = append(parsed, o)
		}
	}
	return parsed
}

// trapsOften reports whether most random operands would make it trap.
func (o operator) trapsOften() bool {
	return o.prefix == 0 && o.code >= 0xa8 && o.code <= 0xb1 && o.operands != "i"
}

func (o operator) divides() bool {
	return o.prefix == 0 && (o.code >= 0x6d && o.code <= 0x70 || o.code >= 0x7f && o.code <= 0x82)
}

func (f *function) operate(o operator) {
	for i := range len(o.operands) {
		switch {
		case i == 0 && o.align >= 0:
			f.below(4096)
		case o.trapsOften() && !f.oneIn(10):
			f.below(4096)
			f.emit(map[byte]int{'f': 0xb2, 'F': 0xb7}[o.operands[0]]) // convert_i32_s
		default:
			f.value(o.operands[i])
		}
	}
	if o.divides() && !f.oneIn(10) {
		f.emit(map[string][]byte{"i": {I32Const, 1, I32Or}, "I": {I64Const, 1, 0x84}}[o.results])
	}
	switch o.prefix {
	case 0:
		f.emit(o.code)
	case Misc:
		f.emit(Misc, f.index(o.code))
	case Vector:
		f.emit(Vector, U(o.code))
	}
	if o.align >= 0 {
		f.emit(f.index(f.IntN(o.align+1)), f.index(f.IntN(300)))
	}
	if o.lanes > 0 {
		f.emit(f.IntN(o.lanes))
	}
	if o.prefix == Vector && o.code == vectorShuffle {
		f.emit(Each(16, func(int) []byte { return Cat(f.IntN(32)) }))
	}
	if o.nan != 0 {
		f.settleNaN(o.results[0], o.nan)
	}
}

// settleNaN replaces a NaN on the stack by a fixed one, so that every engine
// and every optimisation must give the same bits.
func (f *function) settleNaN(t, width byte) {
	nan, constant, equal, lanesEqual := "\x00\x00\xc0\x7f", F32Const, 0x5b, 0x41
	if width == 'F' {
		nan, constant, equal, lanesEqual = "\x00\x00\x00\x00\x00\x00\xf8\x7f", F64Const, 0x61, 0x47
	}
	spare := U(f.spare(t))
	if t == 'v' {
		f.emit(LocalTee, spare, vectorConst, Repeat(16/len(nan), nan), LocalGet, spare, LocalGet, spare, Vector, lanesEqual, Vector, 0x52)
	} else {
		f.emit(LocalTee, spare, constant, nan, LocalGet, spare, LocalGet, spare, equal, Select)
	}
}
