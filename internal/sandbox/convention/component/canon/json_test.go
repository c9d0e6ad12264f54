package canon

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/schema"
)

var (
	shape  = named(wit.Variant, "dot", "circle", u32, "label", of(wit.Option, str))
	person = named(wit.Record, "full-name", str, "age", of(wit.Option, u8))
)

func compile(t testing.TB, raw []byte) *schema.Schema {
	t.Helper()
	compiled, err := schema.Compile(raw)
	if err != nil {
		t.Fatalf("%v in %.500s", err, raw)
	}
	return compiled
}

var roomy = SchemaOptions{MaxBytes: 128 << 10}

func TestJSONForms(t *testing.T) {
	for _, test := range []struct {
		of      *wit.Type
		in, out string // out is in if empty
	}{
		{of(wit.U64), "18446744073709551615", ""},
		{of(wit.S64), "-9223372036854775808", ""},
		{of(wit.U64), "9007199254740993.0", "9007199254740993"},
		{of(wit.S16), "-0.0120E4", "-120"},
		{u8, "1200e-2", "12"},
		{u8, "-0", "0"},
		{u8, "0e999999999999", "0"},
		{of(wit.F32), "0.1", ""},
		{of(wit.F64), "1e300", "1e+300"},
		{of(wit.F64), "100000000", ""},
		{of(wit.Char), `"\ud83d\ude00"`, `"😀"`},
		{of(wit.List, u8), `"AP8="`, ""},
		{of(wit.List, u8), `"AP8"`, `"AP8="`},
		{of(wit.List, u8), `[0, 255]`, `"AP8="`},
		{of(wit.Tuple, of(wit.Bool), str), `[true,"<"]`, ""},
		{person, `{ "age": 36, "full-name": "Ada" }`, `{"full-name":"Ada","age":36}`},
		{person, `{"full-name":"Ada"}`, `{"full-name":"Ada","age":null}`},
		{shape, `{"tag":"dot"}`, ""},
		{shape, `{"val":2,"tag":"circle"}`, `{"tag":"circle","val":2}`},
		{shape, `{"tag":"label"}`, `{"tag":"label","val":null}`},
		{of(wit.Option, shape), `null`, ""},
		{of(wit.Option, named(wit.Enum, "a", "b")), `null`, ""},
		{of(wit.Option, of(wit.Option, u8)), `1`, ""},
		{of(wit.Result, nil, str), `{"ok":null}`, ""},
		{of(wit.Result, nil, str), `{"err":"no"}`, ""},
		{named(wit.Flags, "a", "b", "c"), `["c","a"]`, `["a","c"]`},
	} {
		g := &guest{}
		value, err := FromJSON(test.of, []byte(test.in), g.budget())
		if err != nil {
			t.Errorf("%s: %v", test.in, err)
			continue
		}
		if test.out == "" {
			test.out = test.in
		}
		if got, err := AppendJSON(nil, test.of, value, g.budget()); err != nil || string(got) != test.out {
			t.Errorf("%s came back as %s, %v", test.in, got, err)
		}
		if err := compile(t, InputSchema(named(wit.Record, "v", test.of), roomy)).Validate(t.Context(), []byte(`{"v":`+test.in+"}")); err != nil {
			t.Errorf("the schema refuses %s: %v", test.in, err)
		}
	}
}

func TestFloatsThatJSONLacks(t *testing.T) {
	floats := of(wit.List, of(wit.F64))
	got, err := AppendJSON([]byte(`{"result":`), floats, []wit.Value{math.NaN(), math.Inf(1), math.Inf(-1)}, (&guest{}).budget())
	if got = append(got, '}'); err != nil || string(got) != `{"result":["NaN","Infinity","-Infinity"]}` {
		t.Errorf("got %s, %v", got, err)
	}
	check(t, compile(t, OutputSchema(floats, roomy)).Validate(t.Context(), got))
}

func TestJSONOfAnotherShape(t *testing.T) {
	for _, test := range []struct {
		of       *wit.Type
		in, want string
	}{
		{u8, "256", "v: must be an integer from 0 to 255, not 256"},
		{of(wit.S8), "-129", "from -128 to 127"},
		{of(wit.U64), "18446744073709551616", "from 0 to 18446744073709551615"},
		{u32, "1.5", "an integer"},
		{u32, "1e-999999999", "an integer"},
		{u32, `"0e"`, "an integer"},
		{u32, "true", "an integer"},
		{of(wit.F64), `"1"`, "a number"},
		{of(wit.Bool), "1", "true or false"},
		{of(wit.Char), `"ab"`, "one character"},
		{str, "null", "a string"},
		{of(wit.List, u8), "[1,256]", "v[1]: must be an integer"},
		{of(wit.Tuple, u8, u8), "[1]", "of 2 items"},
		{of(wit.Tuple, u8, u8), "[1,2,3]", "of 2 items"},
		{of(wit.List, person), `[{"age":1}]`, "v[0].full-name: is required"},
		{person, `{"full_name":"Ada"}`, "v.full_name: is not known; the names here are [full-name, age]"},
		{shape, `{"tag":"square"}`, "v.tag: must be one of [dot, circle, label]"},
		{shape, `{"tag":"circle"}`, "v.val: is required"},
		{shape, `{"tag":"dot","val":1}`, "v.val: must be null"},
		{of(wit.Result, u8, u8), `{"ok":1,"err":2}`, `{"ok": ...} or`},
		{named(wit.Flags, "a"), `["b"]`, "one of [a]"},
	} {
		params, with := named(wit.Record, "v", test.of), []byte(`{"v":`+test.in+"}")
		_, err := FromJSON(params, with, (&guest{}).budget())
		wantError(t, test.in, err, abi.InvalidInput, test.want)
		if compile(t, InputSchema(params, roomy)).Validate(t.Context(), with) == nil {
			t.Errorf("the schema accepts %s", test.in)
		}
	}
}

func TestWhatASchemaCannotRefuse(t *testing.T) {
	_, err := FromJSON(of(wit.F32), []byte("1e39"), (&guest{}).budget())
	wantError(t, "a large f32", err, abi.InvalidInput, "fits a 32-bit float")
	_, err = FromJSON(of(wit.List, u8), []byte(`"plain text!"`), (&guest{}).budget())
	wantError(t, "text for bytes", err, abi.InvalidInput, "base64")
}

func TestJSONIsBoundedByWhatItProduces(t *testing.T) {
	var absent []any
	for n := range 1000 {
		absent = append(absent, fmt.Sprint("f", n), of(wit.Option, u8))
	}
	_, err := FromJSON(of(wit.List, named(wit.Record, absent...)), []byte("[{}"+strings.Repeat(",{}", 1000)+"]"), (&guest{}).budget())
	wantError(t, "fields that are left out", err, abi.TooLarge, "100000 values")

	cases := make([]wit.Value, 2000)
	for n := range cases {
		cases[n] = wit.Case{}
	}
	_, err = AppendJSON(nil, of(wit.List, named(wit.Enum, strings.Repeat("a", 1000))), cases, (&guest{}).budget())
	wantError(t, "a long name", err, abi.TooLarge, "1 MiB")
}

func TestTheSchemaOfAHugeTypeIsCutOff(t *testing.T) {
	wide, deep := u8, u8
	for range 100 {
		wide, deep = of(wit.Tuple, wide, wide), named(wit.Variant, "a", deep)
	}
	for _, huge := range []*wit.Type{wide, deep} {
		raw := InputSchema(named(wit.Record, "v", huge), roomy)
		if len(raw) > roomy.MaxBytes || compile(t, raw).Validate(t.Context(), []byte(`{"v":1}`)) == nil {
			t.Errorf("a schema of %d bytes: %.200s", len(raw), raw)
		}
	}
}
