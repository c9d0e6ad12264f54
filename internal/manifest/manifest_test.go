package manifest

import (
	"testing"

	"github.com/wasmtool/wasmtool/abi"
)

func TestOnlyWhatAModelCanTellApartIsAChange(t *testing.T) {
	tool := func(schema string, change func(*abi.Manifest)) *abi.Manifest {
		m := &abi.Manifest{Operations: []abi.Operation{{Name: "get", InputSchema: []byte(schema)}, {Name: "set"}}}
		if change != nil {
			change(m)
		}
		return m
	}
	const schema = `{"title":"a<b","enum":[1,"2"]}`
	for _, test := range []struct {
		after *abi.Manifest
		want  string // what the one change is, or "" if there is none
	}{
		{tool(`{ "enum": [1, "2"], "title": "a\u003cb" }`, nil), ""},
		{tool(schema, func(m *abi.Manifest) { m.Operations[0], m.Operations[1] = m.Operations[1], m.Operations[0] }), ""},
		{tool(`{"title":"a<b","enum":["2",1]}`, nil), `the input schema of "get"`},
		{tool(`{"title":"a<b","enum":["1","2"]}`, nil), `the input schema of "get"`},
		{tool(`{"title":"hidden","title":"a<b","enum":[1,"2"]}`, nil), `the input schema of "get"`},
		{tool("", nil), `the input schema of "get"`},
		{tool(schema, func(m *abi.Manifest) { m.Operations[1].OutputSchema = []byte("{}") }), `the output schema of "set"`},
		{tool(schema, func(m *abi.Manifest) { m.Operations[1].Description = "x" }), `the description of "set"`},
		{tool(schema, func(m *abi.Manifest) { m.Operations[1].ReadOnly = true }), `the claim that "set" is read-only`},
		{tool(schema, func(m *abi.Manifest) { m.Operations = m.Operations[:1] }), "the operations"},
		{tool(schema, func(m *abi.Manifest) { m.Operations = append(m.Operations, abi.Operation{Name: "x"}) }), "the operations"},
		{tool(schema, func(m *abi.Manifest) { m.Description = "x" }), "the description"},
		{tool(schema, func(m *abi.Manifest) { m.Version = "x" }), "the version"},
	} {
		got := Compare(tool(schema, nil), test.after)
		if test.want == "" && got != nil || test.want != "" && (len(got) != 1 || got[0].What != test.want) {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}
