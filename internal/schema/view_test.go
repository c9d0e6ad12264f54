package schema_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/modelschema"
	"github.com/wasmtool/wasmtool/internal/schema"
)

// These tests of package modelschema are here to share the generator of schemas.

// views holds what models and clients are shown of one schema, as another validator reads it.
type views struct {
	aliases modelschema.Aliases
	input   *jsonschema.Schema
	outputs []*jsonschema.Schema // as the Python client reads it, and as the TypeScript one does
}

func viewsOf(t *testing.T, raw string) views {
	compile := func(view []byte, draft *jsonschema.Draft) *jsonschema.Schema {
		c := jsonschema.NewCompiler()
		c.DefaultDraft(draft)
		c.AssertFormat()
		if err := c.AddResource("mem://view", schema.Decoded(t, string(view))); err != nil {
			t.Fatal(err)
		}
		compiled, err := c.Compile("mem://view")
		if err != nil {
			t.Fatalf("%s\nis shown as %s: %v", raw, view, err)
		}
		return compiled
	}
	output := modelschema.Output([]byte(raw))
	return views{
		modelschema.AliasesOf([]byte(raw)), compile(modelschema.Input([]byte(raw)), jsonschema.Draft2020),
		[]*jsonschema.Schema{compile(output, jsonschema.Draft2020), compile(output, jsonschema.Draft7)},
	}
}

// asShown gives arguments the names by which a model knows them.
func (v views) asShown(doc string) string {
	reverse := modelschema.Aliases{}
	for alias, name := range v.aliases {
		reverse[name] = alias
	}
	return string(reverse.Restore([]byte(doc)))
}

func TestWhatAToolAcceptsTheViewAccepts(t *testing.T) {
	// One name becomes one that an API refuses, and one pattern too.
	awkward := strings.NewReplacer(`"ab"`, `"a b"`, `"b$"`, `"\\p{Ll}$"`)
	accepted, refusedByView, renamed := 0, 0, 0
	for seed := range uint64(400) {
		raw, nextObject := schema.GenerateTool(seed)
		raw = awkward.Replace(raw)
		whole, err := schema.Compile([]byte(raw))
		if err != nil {
			t.Fatal(err)
		}
		v := viewsOf(t, raw)
		for range 30 {
			doc := awkward.Replace(nextObject())
			shown := v.asShown(doc)
			err := v.input.Validate(schema.Decoded(t, shown))
			if whole.Validate(t.Context(), []byte(doc)) != nil {
				if err != nil {
					refusedByView++
				}
				continue
			}
			if accepted++; shown != doc {
				renamed++
			}
			if err != nil || string(v.aliases.Restore([]byte(shown))) != doc {
				t.Fatalf("seed %d: %s\naccepts %s, unlike %s: %v", seed, raw, doc, modelschema.Input([]byte(raw)), err)
			}
			for _, output := range v.outputs {
				if err := output.Validate(schema.Decoded(t, doc)); err != nil {
					t.Fatalf("seed %d: %s\naccepts the output %s, unlike %s: %v", seed, raw, doc, modelschema.Output([]byte(raw)), err)
				}
			}
		}
	}
	// A view that allowed everything would pass the above.
	if accepted < 2500 || refusedByView < 800 || renamed < 80 {
		t.Errorf("the generator is lopsided: %d accepted, %d of them renamed, %d refused by the view", accepted, renamed, refusedByView)
	}
}

func TestSchemasAsGeneratorsEmitThem(t *testing.T) {
	for _, generator := range []string{"zod", "pydantic", "schemars"} {
		file, err := os.ReadFile(filepath.Join("..", "..", "adapter", "mcpserver", "testdata", "schemas", generator+".json"))
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range []struct{ model, sent, want, misfit string }{
			{"search", `{"query":"é","order":"NEWEST","limit":"5","range":"{\"days\":\"7\"}","_filter":3,"near":["1",2]}`,
				`{"query":"é","order":"newest","limit":5,"range":{"days":7},"$filter":"3","near":[1,2]}`, `{"query":"a","order":"any"}`},
			{"tagged", `{"action":"get","id":7}`, `{"action":"get","id":"7"}`, `{"id":"7"}`},
			{"tagged", `{"action":"list","limit":"5"}`, `{"action":"list","limit":5}`, `{"action":"put"}`},
			{"tree", `{"name":1,"children":"[{\"name\":2}]"}`, `{"name":"1","children":[{"name":"2"}]}`, `{"name":"a","children":[{}]}`},
		} {
			raw := jsonscan.Field(file, c.model)
			whole, err := schema.Compile(raw)
			if err != nil || whole.Warnings() != nil {
				t.Fatalf("%s %s: %v, warnings %q", generator, c.model, err, whole.Warnings())
			}
			v := viewsOf(t, string(raw))
			if got, err := whole.Repair(t.Context(), v.aliases.Restore([]byte(c.sent)), false); string(got) != c.want {
				t.Errorf("%s: %s became %s, %v", generator, c.sent, got, err)
			}
			if v.input.Validate(schema.Decoded(t, v.asShown(c.want))) != nil || v.input.Validate(schema.Decoded(t, c.misfit)) == nil {
				t.Errorf("%s %s is shown as %s", generator, c.model, modelschema.Input(raw))
			}
		}
		const report = `{"count":1,"from":"10.0.0.1","best":["a",0.5],"at":"2026-03-01 10:00:00"}`
		for _, output := range viewsOf(t, string(jsonscan.Field(file, "report"))).outputs {
			if err := output.Validate(schema.Decoded(t, report)); err != nil {
				t.Errorf("%s: %v", generator, err)
			}
		}
	}
}
