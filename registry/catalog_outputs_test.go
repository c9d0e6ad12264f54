package registry_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/schema"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

func TestTheCatalogsOutputsFitWhatToolsListSays(t *testing.T) {
	patterns, err := catalog.Load(t.Context(), filepath.Join(testenv.Root(), "examples", "catalog", "patterns.json"))
	if err != nil {
		t.Fatal(err)
	}
	reg := open(t, registry.Options{Catalog: patterns, Tools: tools{"t": caller("tools.list", "catalog")}})
	var listed struct{ Operations []registry.Operation }
	if reply, _, err := reg.CallJSON(t.Context(), "tool.t.run", nil); err != nil || json.Unmarshal(reply, &listed) != nil || len(listed.Operations) != 5 {
		t.Fatalf("got %s, %v", reply, err)
	}
	samples := map[string][]string{
		"pattern_search":   {`{}`, `{"service":"absent"}`},
		"pattern_match":    {`{"line":"upstream a connection refused, retrying in 5 ms"}`, `{"line":"x"}`},
		"pattern_history":  {`{"pattern_id":"p-d4c9801e2893"}`, `{"pattern_id":"absent"}`},
		"describe_service": {`{"service":"gateway"}`, `{"service":"absent"}`},
		"list_services":    {`{"limit":1}`, `{"query":"absent"}`},
	}
	for _, op := range listed.Operations {
		compiled, err := schema.Compile(op.OutputSchema)
		if err != nil {
			t.Fatalf("%s: %v", op.Name, err)
		}
		for _, with := range samples[op.Name] {
			output, _, err := reg.CallJSON(t.Context(), op.Uses, []byte(with))
			if err == nil {
				err = compiled.Validate(t.Context(), output)
			}
			if err != nil {
				t.Errorf("%s %s: %v", op.Name, with, err)
			}
		}
	}
}
