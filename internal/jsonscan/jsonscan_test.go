package jsonscan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

const typical = `{"query":"connection refused","service":"orders","limit":20,"tags":["a","b"],"since":null}`

func manyKeys(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, `"k%d":0,`, i)
	}
	return b.String()
}

func TestCheckSaysWhyAndWhere(t *testing.T) {
	for _, c := range []struct {
		doc, reason string
		offset      int
	}{
		{``, "input ends", 0},
		{`{} {}`, "nothing after", 3},
		{`{"a":1,}`, "key in double quotes", 7},
		{`{"a" 1}`, "':'", 5},
		{`[1 2]`, "',' or ']'", 3},
		{`[01]`, "',' or ']'", 2},
		{`1.e3`, "digit", 2},
		{`"abc`, "closing quote", 4},
		{`"\x"`, "backslash", 2},
		{`"\u12g4"`, "hexadecimal", 1},
		{"\"0123456789\n\"", "control character", 11},
		{"\"0123456789\xff\"", "UTF-8", 11},
		{`{"a":1,"a":2}`, `duplicate key "a"`, 7},
		{`[{"😀":1,"\ud83d\ude00":2}]`, `duplicate key "😀"`, 11},
		{`{` + manyKeys(100) + `"\u006b7":0,"k1":0}`, `duplicate key "k7"`, 1 + len(manyKeys(100))},
	} {
		e, ok := errors.AsType[*Error](Check([]byte(c.doc), Limits{}))
		if !ok || !strings.Contains(e.Error(), c.reason) || e.Offset != c.offset || e.OverLimit {
			t.Errorf("%.40q: got %v, want %q at byte %d", c.doc, e, c.reason, c.offset)
		}
	}
}

func TestLimitsAreExact(t *testing.T) {
	doc := []byte(`{"a":[[1],2]}`)
	if err := Check(doc, Limits{Depth: 3, Values: 5}); err != nil {
		t.Error(err)
	}
	for _, err := range []error{
		Check(doc, Limits{Depth: 2}),
		Check(doc, Limits{Values: 4}),
		Check(bytes.Repeat([]byte("["), 1<<20), Limits{Depth: 1 << 30}),
	} {
		if e, ok := errors.AsType[*Error](err); !ok || !e.OverLimit {
			t.Errorf("got %v, want a limit", err)
		}
	}
}

func TestSmallDocumentsAllocateNothing(t *testing.T) {
	doc := []byte(typical)
	if n := testing.AllocsPerRun(10, func() {
		if Check(doc, Limits{}) != nil || string(Field(doc, "limit")) != "20" || Field(doc, "absent") != nil {
			t.Error("misread")
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAppendingToAResultLeavesTheDocumentAlone(t *testing.T) {
	doc := []byte(typical)
	for key, value := range Members(doc) {
		_, _ = append(key, '!'), append(value, '!')
	}
	if string(doc) != typical {
		t.Errorf("document became %s", doc)
	}
}

// hasDuplicate reads one value from a decoder of valid JSON.
func hasDuplicate(d *json.Decoder) (found bool) {
	open, _ := d.Token()
	if _, ok := open.(json.Delim); !ok {
		return false
	}
	keys := map[json.Token]bool{}
	for d.More() {
		if open == json.Delim('{') {
			key, _ := d.Token()
			found, keys[key] = found || keys[key], true
		}
		found = hasDuplicate(d) || found
	}
	_, _ = d.Token()
	return found
}

func decoder(data []byte) *json.Decoder {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	return d
}

// rebuild decodes through the iterators, and holds the spans to the same values.
func rebuild(t *testing.T, data, raw []byte, spans []Span, at int32) any {
	if got := data[spans[at].Start:spans[at].End]; !bytes.Equal(got, bytes.TrimSpace(raw)) {
		t.Fatalf("span %d is %q, want %q", at, got, raw)
	}
	at++
	members, elements := map[string]any{}, []any{}
	for key, value := range Members(raw) {
		members[string(key)], at = rebuild(t, data, value, spans, at+1), spans[at+1].Next
	}
	for value := range Elements(raw) {
		elements, at = append(elements, rebuild(t, data, value, spans, at)), spans[at].Next
	}
	if s, ok := String(raw); ok {
		return s
	}
	switch {
	case IsObject(raw):
		return members
	case bytes.TrimSpace(raw)[0] == '[':
		return elements
	}
	return DecodeObject(fmt.Appendf(nil, `{"v":%s}`, raw))["v"]
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		typical, ` { "a" : [ 1 , { } , [ ] ] , "b\\" : "\\\"" } `, `-0.5E+10`, `"\ud83d\ude00\ud83d\u0041\/\b"`, `{"a":1,"\u0061":2}`,
		`{` + manyKeys(40) + `"k":true}`, `[false,"é€😀 0123456789"]`, "\"\xed\xa0\x80\"", `{"`, `[,]]`, `{"a":`, "\x00\x1f<\u2028", `[}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var back string
		if quoted := AppendString(nil, string(data)); Check(quoted, Limits{}) != nil || json.Unmarshal(quoted, &back) != nil || back != string([]rune(string(data))) {
			t.Fatalf("AppendString wrote %q", quoted)
		}
		// The readers must survive even what Check refuses.
		object, spans := DecodeObject(data), Spans(nil, data)
		Field(data, "a")
		for range Elements(data) {
			continue
		}
		valid := json.Valid(data) && utf8.Valid(data) && !hasDuplicate(decoder(data))
		if err := Check(data, Limits{}); (err == nil) != valid {
			t.Fatalf("Check = %v, want valid = %v", err, valid)
		}
		var want any
		if !valid || decoder(data).Decode(&want) != nil {
			return
		}
		if got := rebuild(t, data, data, spans, 0); !reflect.DeepEqual(got, want) {
			t.Fatalf("read %#v, want %#v", got, want)
		}
		if IsObject(data) && !reflect.DeepEqual(object, want) {
			t.Fatalf("decoded %#v, want %#v", object, want)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	for _, c := range []struct{ name, doc string }{
		{"typical", typical},
		{"string", `"` + strings.Repeat("a", 16<<20) + `"`},
		{"keys", `{` + manyKeys(1_000_000) + `"k":0}`},
	} {
		doc := []byte(c.doc)
		for name, check := range map[string]func() bool{
			"jsonscan": func() bool { return Check(doc, Limits{}) == nil },
			"stdlib":   func() bool { return json.Valid(doc) },
		} {
			b.Run(c.name+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if !check() {
						b.Fatal("refused")
					}
				}
			})
		}
	}
}

func TestCheckPrefixTellsACutFromAFault(t *testing.T) {
	const object = `{"a":[true,false,null,-1.5e3],"b":{"c":"é\u00e9\n"}}`
	for n := range len(object) {
		if _, fault := CheckPrefix([]byte(object[:n]), Limits{}, nil); fault == nil || !fault.Truncated {
			t.Errorf("%q: %+v", object[:n], fault)
		}
	}
	for _, broken := range []string{`[1,]`, `["\u0"]`, `[nil`, "\"\xe9\""} {
		if _, fault := CheckPrefix([]byte(broken), Limits{}, nil); fault == nil || fault.Truncated {
			t.Errorf("%q: %+v", broken, fault)
		}
	}
	var members []Span
	data := []byte(object + " and more")
	if end, fault := CheckPrefix(data, Limits{}, &members); fault != nil || end != len(object) || len(members) != 4 || string(members[2].In(data)) != `"b"` {
		t.Errorf("end %d, members %v, fault %v", end, members, fault)
	}
}
