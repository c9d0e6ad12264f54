package wit

import (
	"math"
	"strings"
	"testing"
)

func of(kind Kind, parts ...*Type) *Type {
	t := Type{Kind: kind}
	for _, part := range parts {
		t.Fields = append(t.Fields, Field{Type: part})
	}
	return New(t)
}

func TestLayout(t *testing.T) {
	for name, test := range map[string]struct {
		of          *Type
		size, align int64
		flat        string
	}{
		"padding between and after fields": {of(Tuple, of(U8), of(U64), of(U16)), 24, 8, "iIi"},
		"a string":                         {of(String), 8, 4, "ii"},
		"an optional byte":                 {of(Option, nil, of(U8)), 2, 1, "ii"},
		"i32 and f32 share an i32":         {of(Result, of(U32), of(F32)), 8, 4, "ii"},
		"f64 and a string share an i64":    {of(Result, of(F64), of(String)), 16, 8, "iIi"},
		"one float keeps its type":         {of(Option, nil, of(F64)), 16, 8, "iF"},
		"256 cases":                        {of(Enum, make([]*Type, 256)...), 1, 1, "i"},
		"257 cases":                        {of(Enum, make([]*Type, 257)...), 2, 2, "i"},
		"8 flags":                          {of(Flags, make([]*Type, 8)...), 1, 1, "i"},
		"9 flags":                          {of(Flags, make([]*Type, 9)...), 2, 2, "i"},
		"32 flags":                         {of(Flags, make([]*Type, 32)...), 4, 4, "i"},
	} {
		if l := test.of.Layout; l.Size != test.size || l.Align != test.align || l.Flat != test.flat {
			t.Errorf("%s: got %+v", name, l)
		}
	}
}

func TestTheLayoutOfAnExplosiveTypeSaturates(t *testing.T) {
	doubled := of(U64)
	for range 100 {
		doubled = of(Tuple, doubled, doubled)
	}
	want := Layout{Size: math.MaxInt32, Align: 8, Flat: strings.Repeat("I", MaxFlatParams+1), Weight: math.MaxInt32, Depth: 101}
	if doubled.Layout != want {
		t.Errorf("got %+v", doubled.Layout)
	}
}
