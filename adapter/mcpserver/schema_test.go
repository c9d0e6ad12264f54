package mcpserver

import (
	"testing"

	"github.com/wasmtool/wasmtool/registry"
)

func TestSchemasAreShownAsTheViewForModels(t *testing.T) {
	for _, test := range []struct {
		op   registry.Operation
		want string
	}{
		{registry.Operation{}, `{"type":"object","properties":{}}`},
		{registry.Operation{InputSchema: []byte(`{"$schema":"http://json-schema.org/draft-07/schema#"}`)}, `{"type":"object","properties":{}}`},
		{registry.Operation{InputSchema: []byte(`{"$schema":` + viewDialect + `}`)}, `{"$schema":` + viewDialect + `,"type":"object","properties":{}}`},
		{registry.Operation{UncheckedInputSchema: []byte(`{"properties":{"a":{"type":"int"}}}`)}, `{"type":"object","properties":{"a":{}}}`},
	} {
		if got := string(inputSchema(test.op)); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
	if got := outputSchema(nil); got != nil {
		t.Errorf("no output schema became %#v", got)
	}
}
