package canon

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

func TestValuesInMemory(t *testing.T) {
	for name, test := range map[string]struct {
		of       *wit.Type
		value    wit.Value
		encoding wit.Encoding
		want     string
	}{
		"padding":                   {of(wit.Tuple, u8, of(wit.S32), of(wit.Bool)), []wit.Value{uint64(7), int64(-2), true}, wit.UTF8, "\x07\x00\x00\x00\xfe\xff\xff\xff\x01\x00\x00\x00"},
		"a payload is aligned":      {of(wit.Result, u8, u32), wit.Case{Payload: uint64(9)}, wit.UTF8, "\x00\x00\x00\x00\x09\x00\x00\x00"},
		"the outer list is first":   {of(wit.List, str), []wit.Value{"a", "bc"}, wit.UTF8, words(8, 2, 24, 1, 25, 2) + "abc"},
		"UTF-8 counts bytes":        {str, "é😀", wit.UTF8, words(8, 6) + "é😀"},
		"UTF-16 counts units":       {str, "é😀", wit.UTF16, words(8, 3) + "\xe9\x00\x3d\xd8\x00\xde"},
		"Latin-1 where it will do":  {str, "aÿ", wit.Latin1OrUTF16, words(8, 2) + "a\xff"},
		"and else UTF-16, with tag": {str, "aĀ", wit.Latin1OrUTF16, words(8, 2|1<<31) + "a\x00\x00\x01"},
	} {
		g := &guest{}
		flat := g.lower(t, g.options(test.encoding), test.of, test.value, 0)
		if string(g.memory) != test.want {
			t.Errorf("%s: lowered to %q", name, g.memory)
		}
		if got, err := Lift(g.options(test.encoding), test.of, flat, 0, g.budget()); err != nil || !reflect.DeepEqual(got, test.value) {
			t.Errorf("%s: lifted %v, %v", name, got, err)
		}
	}
}

func words(values ...uint32) string {
	encoded, _ := binary.Append(nil, binary.LittleEndian, values)
	return string(encoded)
}

func TestCasesShareCoreValues(t *testing.T) {
	shared := named(wit.Variant, "small", of(wit.S8), "float", of(wit.F32), "pair", of(wit.Tuple, of(wit.F64), u8))
	for _, test := range []struct {
		value wit.Case
		want  []uint64
	}{
		{wit.Case{Index: 0, Payload: int64(-1)}, []uint64{0, math.MaxUint32, 0}},
		{wit.Case{Index: 1, Payload: 1.0}, []uint64{1, 0x3f800000, 0}},
		{wit.Case{Index: 2, Payload: []wit.Value{1.0, uint64(5)}}, []uint64{2, 0x3ff0 << 48, 5}},
	} {
		g := &guest{}
		if got := g.lower(t, g.options(wit.UTF8), shared, test.value, wit.MaxFlatParams); !slices.Equal(got, test.want) {
			t.Errorf("%v: got %x", test.value, got)
		}
	}
}

func TestSpareBitsOfACoreValueAreIgnored(t *testing.T) {
	g, all := &guest{}, of(wit.Tuple, u8, of(wit.S16), of(wit.Bool), named(wit.Flags, "a", "b"), u32)
	got, err := Lift(g.options(wit.UTF8), all, []uint64{0x1ff, 0x18000, 0x100, 0xfe, 1<<32 | 3}, wit.MaxFlatParams, g.budget())
	if want := []wit.Value{uint64(255), int64(-32768), true, uint64(2), uint64(3)}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestLiftingTraps(t *testing.T) {
	const memory = "\xff\x00" + "\x00\xd8a\x00" + "\x00\xdc" // bad UTF-8, then lone surrogates
	for name, test := range map[string]struct {
		of       *wit.Type
		flat     []uint64
		encoding wit.Encoding
		want     string
	}{
		"a string past the end":         {str, []uint64{7, 2}, wit.UTF8, "outside its memory"},
		"an empty string past the end":  {str, []uint64{9, 0}, wit.UTF8, "outside its memory"},
		"a size that wraps in 32 bits":  {of(wit.List, u32), []uint64{0, 1 << 30}, wit.UTF8, "outside its memory"},
		"a tag in plain UTF-16":         {str, []uint64{0, 1 << 31}, wit.UTF16, "outside its memory"},
		"a misaligned list":             {of(wit.List, u32), []uint64{2, 1}, wit.UTF8, "aligned to 4"},
		"misaligned Latin-1":            {str, []uint64{1, 1}, wit.Latin1OrUTF16, "aligned to 2"},
		"bad UTF-8":                     {str, []uint64{0, 1}, wit.UTF8, "not valid UTF-8"},
		"a high surrogate, then a char": {str, []uint64{2, 2}, wit.UTF16, "not valid UTF-16"},
		"a high surrogate at the end":   {str, []uint64{2, 1}, wit.UTF16, "not valid UTF-16"},
		"a low surrogate":               {str, []uint64{6, 1 | 1<<31}, wit.Latin1OrUTF16, "not valid UTF-16"},
		"a surrogate as a char":         {of(wit.Char), []uint64{0xd800}, wit.UTF8, "no Unicode scalar"},
		"a char past Unicode":           {of(wit.Char), []uint64{0x110000}, wit.UTF8, "no Unicode scalar"},
		"a case too many":               {named(wit.Enum, "a", "b"), []uint64{2}, wit.UTF8, "case 2"},
		"a case that a byte would hide": {named(wit.Enum, "a", "b"), []uint64{256}, wit.UTF8, "case 256"},
		"a result past the end":         {of(wit.Tuple, str, str), []uint64{0}, wit.UTF8, "outside its memory"},
	} {
		g := &guest{memory: []byte(memory)}
		_, err := Lift(g.options(test.encoding), test.of, test.flat, 2, g.budget())
		wantError(t, name, err, abi.Trap, test.want)
	}
}

func TestLoweringChecksTheGuestsAddresses(t *testing.T) {
	g := &guest{memory: make([]byte, 16)}
	var l Lowering
	for address, want := range map[uint32]string{2: "aligned", 16: "outside", math.MaxUint32 - 3: "outside"} {
		check(t, l.Plan(g.options(wit.UTF8), of(wit.List, u32), []wit.Value{uint64(1)}))
		wantError(t, "a block", l.Place(address), abi.Trap, want)
		check(t, l.Plan(g.options(wit.UTF8), u32, uint64(1)))
		wantError(t, "a result", l.ToMemory(address), abi.Trap, want)
	}
}

func TestAHostStringIsMadeValid(t *testing.T) {
	g := &guest{}
	if g.lower(t, g.options(wit.UTF8), str, "a\xff", 0); string(g.memory) != words(8, 4)+"a\ufffd" {
		t.Errorf("got %q", g.memory)
	}
}

func TestLiftingPaysForWhatItProduces(t *testing.T) {
	// Each element is a pointer and a length that cover all the elements again.
	const elements = 1000
	memory := []byte(strings.Repeat(words(0, elements), elements))
	for name, test := range map[string]struct {
		of   *wit.Type
		want string
	}{
		"bytes":  {of(wit.List, of(wit.List, of(wit.List, u8))), "over the limit of 1 MiB"},
		"values": {of(wit.List, of(wit.List, of(wit.List, u32))), "more than 100000 values"},
	} {
		g := &guest{memory: memory}
		_, err := Lift(g.options(wit.UTF8), test.of, []uint64{0, elements}, 2, g.budget())
		wantError(t, name, err, abi.TooLarge, test.want)
	}
	g := &guest{memory: memory}
	_, err := Lift(g.options(wit.UTF8), of(wit.List, of(wit.List, u8)), []uint64{0, elements}, 2, g.budget())
	if produced := int64(elements * elements); err != nil || g.fuel < produced || g.buffered < produced {
		t.Errorf("charged %d fuel and %d bytes for %d bytes: %v", g.fuel, g.buffered, produced, err)
	}
}
