package convention_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
)

func wantError(t *testing.T, err error, code abi.Code, says string) {
	t.Helper()
	if !errors.Is(err, code) || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want %s and %q", err, code, says)
	}
}

func manifestOf(operations ...string) string {
	return `{"name":"t","operations":[` + strings.Join(operations, ",") + `]}`
}

const fullManifest = ` {"name": "t\u00e9", "version": "1", "description": "d", "reseeds": true, "NAME": "other", "future": [{}],
	"operations" : [ {"name": "a.b", "description": "e", "readOnly": true, "inputSchema": {"type":"object"}, "outputSchema": {} , "Name": 1},
	{"name": "c", "description": null, "readOnly": null, "inputSchema": null} ] } `

func TestAManifestIsReadByItsExactKeys(t *testing.T) {
	got, err := convention.ParseManifest([]byte(fullManifest))
	want := abi.Manifest{Name: "té", Version: "1", Description: "d", Reseeds: true, Operations: []abi.Operation{
		{Name: "a.b", Description: "e", ReadOnly: true, InputSchema: []byte(`{"type":"object"}`), OutputSchema: []byte(`{}`)},
		{Name: "c"},
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

var badManifests = map[string]string{
	``:                                      "is not valid JSON",
	`{"name":"t"`:                           "is not valid JSON",
	`{"name":"t","name":"u"}`:               "is not valid JSON",
	"{\"name\":\"\xff\"}":                   "is not valid JSON",
	`[]`:                                    "has [] where an object belongs",
	`{"name":"t"}`:                          `needs a "name" and a list of "operations"`,
	`{"operations":[{"name":"a"}]}`:         `needs a "name"`,
	`{"name":"t","operations":{}}`:          `a list of "operations"`,
	`{"name":1,"operations":[]}`:            `wrong type for "name": 1`,
	`{"name":"t","reseeds":"true"}`:         `wrong type for "reseeds": "true"`,
	manifestOf():                            "from 1 to 1000 operations",
	manifestOf(`"a"`):                       `has "a" where an object belongs`,
	manifestOf(`null`):                      "has null where an object belongs",
	manifestOf(`{}`):                        `names an operation ""`,
	manifestOf(`{"name":"a b"}`):            `names an operation "a b"`,
	manifestOf(`{"name":"a\u001b"}`):        `names an operation "a\x1b"`,
	manifestOf(`{"name":"a\u202e"}`):        `names an operation "a\u202e"`,
	manifestOf(`{"name":"a","readOnly":1}`): `wrong type for "readOnly"`,
	manifestOf(`{"name":"a"}`, `{"name":"\u0061"}`): `the operation "a" twice`,
}

func TestBadManifestsAreRefused(t *testing.T) {
	for manifest, says := range badManifests {
		_, err := convention.ParseManifest([]byte(manifest))
		wantError(t, err, abi.InvalidModule, says)
	}
	_, err := convention.ParseManifest(nil)
	wantError(t, err, abi.InvalidModule, "wasmtool_describe returned without a response")
}

func TestEachLimitOfAManifestIsExact(t *testing.T) {
	for _, limit := range []struct {
		most int
		make func(n int) string
		says string
	}{
		{128, func(n int) string { return manifestOf(`{"name":"` + strings.Repeat("a", n) + `"}`) }, "1 to 128 bytes"},
		{4 << 20, func(n int) string {
			manifest := manifestOf(`{"name":"a"}`)
			return manifest + strings.Repeat(" ", n-len(manifest))
		}, "the limit is 4 MiB"},
		{1000, func(n int) string {
			operations := make([]string, n)
			for i := range operations {
				operations[i] = fmt.Sprintf(`{"name":"a%d"}`, i)
			}
			return manifestOf(operations...)
		}, "from 1 to 1000 operations"},
		{200, func(n int) string {
			return manifestOf(`{"name":"a","inputSchema":` + strings.Repeat("[", n-3) + strings.Repeat("]", n-3) + `}`)
		}, "200"},
	} {
		if _, err := convention.ParseManifest([]byte(limit.make(limit.most))); err != nil {
			t.Errorf("at %d: %v", limit.most, err)
		}
		_, err := convention.ParseManifest([]byte(limit.make(limit.most + 1)))
		wantError(t, err, abi.InvalidModule, limit.says)
	}
}

// fieldsOf reads an object with encoding/json, by its exact keys and without its nulls.
func fieldsOf(t *testing.T, object []byte) (fields map[string]json.RawMessage) {
	t.Helper()
	if err := json.Unmarshal(object, &fields); err != nil || fields == nil {
		t.Fatalf("%q was accepted and is no object: %v", object, err)
	}
	for key, value := range fields {
		if string(value) == "null" {
			delete(fields, key)
		}
	}
	return fields
}

// decoded is encoding/json's reading of a field, or the zero value if it is absent.
func decoded[T any](t *testing.T, field json.RawMessage) (value T) {
	t.Helper()
	if err := json.Unmarshal(field, &value); field != nil && err != nil {
		t.Fatalf("%q was accepted: %v", field, err)
	}
	return value
}

// FuzzManifest wants a typed refusal, or else what encoding/json reads.
func FuzzManifest(f *testing.F) {
	f.Add([]byte(fullManifest))
	for manifest := range badManifests {
		f.Add([]byte(manifest))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := convention.ParseManifest(data)
		if err != nil {
			wantError(t, err, abi.InvalidModule, "its manifest ")
			return
		}
		top := fieldsOf(t, data)
		want := abi.Manifest{
			Name: decoded[string](t, top["name"]), Version: decoded[string](t, top["version"]),
			Description: decoded[string](t, top["description"]), Reseeds: decoded[bool](t, top["reseeds"]),
		}
		for _, raw := range decoded[[]json.RawMessage](t, top["operations"]) {
			fields := fieldsOf(t, raw)
			want.Operations = append(want.Operations, abi.Operation{
				Name: decoded[string](t, fields["name"]), Description: decoded[string](t, fields["description"]),
				ReadOnly: decoded[bool](t, fields["readOnly"]), InputSchema: fields["inputSchema"], OutputSchema: fields["outputSchema"],
			})
		}
		if !reflect.DeepEqual(got, want) || got.Name == "" || convention.CheckOperations(want.Operations) != nil {
			t.Fatalf("got %+v\nwant %+v", got, want)
		}
	})
}
