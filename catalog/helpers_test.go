package catalog_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/testing/catalogtest"
)

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved.json")
	if err := os.WriteFile(path, []byte(content), 0o400); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, content string) *catalog.Index {
	t.Helper()
	index, err := catalog.Load(t.Context(), writeFile(t, content))
	if err != nil {
		t.Fatal(err)
	}
	return index
}

func indexOf(t *testing.T, patterns []catalog.Pattern) *catalog.Index {
	t.Helper()
	var file strings.Builder
	if err := catalogtest.Write(&file, slices.Values(patterns)); err != nil {
		t.Fatal(err)
	}
	return load(t, file.String())
}

// ask calls one of the host functions, which must succeed.
func ask(t *testing.T, r catalog.Reader, scope catalog.Scope, function, request string) string {
	t.Helper()
	reply, err := catalog.Functions(r, scope)["catalog."+function](t.Context(), &capability.Call{}, []byte(request))
	if err != nil || !json.Valid(reply) {
		t.Fatalf("%s %s: reply %s, error %v", function, request, reply, err)
	}
	return string(reply)
}

// searchIDs returns the ids on the page, joined by spaces, and the total.
func searchIDs(t *testing.T, r catalog.Reader, scope catalog.Scope, request string) (string, int) {
	t.Helper()
	var reply struct {
		Total    int `json:"total_matched"`
		Patterns []struct{ ID string }
	}
	if err := json.Unmarshal([]byte(ask(t, r, scope, "search", request)), &reply); err != nil {
		t.Fatal(err)
	}
	var ids []string
	for _, p := range reply.Patterns {
		ids = append(ids, p.ID)
	}
	return strings.Join(ids, " "), reply.Total
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

// obedient is a store of an embedder's that does as it is asked.
type obedient struct{ *catalog.Index }

// unscoped does as it is asked, but for the scope.
type unscoped struct{ index *catalog.Index }

func (r unscoped) Search(ctx context.Context, q catalog.Query) (catalog.Page, error) {
	q.Scope = catalog.Scope{}
	return r.index.Search(ctx, q)
}

func (r unscoped) Get(ctx context.Context, _ catalog.Scope, id string) ([]catalog.Pattern, error) {
	return r.index.Get(ctx, catalog.Scope{}, id)
}

func (r unscoped) Services(ctx context.Context, _ catalog.Scope, name string) ([]catalog.Service, error) {
	return r.index.Services(ctx, catalog.Scope{}, name)
}

// indiscriminate answers everything with all that it has, backwards.
type indiscriminate struct{ index *catalog.Index }

func (r indiscriminate) Search(ctx context.Context, _ catalog.Query) (catalog.Page, error) {
	page, err := r.index.Search(ctx, catalog.Query{})
	slices.Reverse(page.Patterns)
	return catalog.Page{Patterns: page.Patterns}, err
}

func (r indiscriminate) Get(ctx context.Context, _ catalog.Scope, _ string) ([]catalog.Pattern, error) {
	page, err := r.Search(ctx, catalog.Query{})
	return page.Patterns, err
}

func (r indiscriminate) Services(ctx context.Context, _ catalog.Scope, _ string) ([]catalog.Service, error) {
	services, err := r.index.Services(ctx, catalog.Scope{}, "")
	slices.Reverse(services)
	return services, err
}

func readersOver(index *catalog.Index) map[string]catalog.Reader {
	return map[string]catalog.Reader{
		"index": index, "obedient": obedient{index}, "unscoped": unscoped{index}, "indiscriminate": indiscriminate{index},
	}
}
