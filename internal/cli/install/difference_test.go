package install

import (
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/cli/inspect"
	"github.com/wasmtool/wasmtool/internal/config/lockfile"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

func TestADifferenceNeverShowsTheQueryOfAURL(t *testing.T) {
	base, err := registry.New(registry.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = base.Close() }()
	report := inspect.Fetched(t.Context(), base, "", "tool", registry.ToolSpec{Module: testenv.Module(t, "edition")}, registry.Limits{})
	p := Project{Lock: lockfile.Lock{"tool": {Source: "https://example.com/a.wasm?token=s3cret1"}}}
	for source, want := range map[string]string{
		"https://example.com/a.wasm?token=s3cret2": "+ https://example.com/a.wasm, with another query\n",
		"https://example.com/b.wasm?token=s3cret2": "+ https://example.com/b.wasm\n",
	} {
		got := p.Difference(&Candidate{Name: "tool", Entry: lockfile.Entry{Source: source}, Report: report})
		if !strings.Contains(got, want) || strings.Contains(got, "s3cret") {
			t.Errorf("%s: got %s", source, got)
		}
	}
}
