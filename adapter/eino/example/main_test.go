package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/registry"
)

// cacheDir outlasts a test, so that the built-in tools are compiled only once.
var cacheDir = filepath.Join(os.TempDir(), fmt.Sprintf("wasmtool-test-cache-%d", os.Getuid()))

// store leaves all filtering to the host. The question needs only Search.
type store struct {
	catalog.Reader
	patterns []catalog.Pattern
	err      error
}

func (s store) Search(context.Context, catalog.Query) (catalog.Page, error) {
	return catalog.Page{Patterns: s.patterns}, s.err
}

func TestAgentAnswersFromTheCatalog(t *testing.T) {
	now := time.Date(2026, 3, 3, 10, 0, 0, 0, time.UTC)
	spikes := func(n int) store {
		patterns := []catalog.Pattern{
			{ID: "old", Template: "decoy", Verdict: "spike", Count: 1 << 60, LastSeen: now.Add(-25 * time.Hour)},
			{ID: "calm", Template: "decoy", Verdict: "known", Count: 1 << 60, LastSeen: now},
		}
		for i := range n {
			patterns = append(patterns, catalog.Pattern{ID: fmt.Sprint(i), Template: fmt.Sprint("<*> spike ", i), Service: "orders",
				Verdict: "spike", Count: 1<<53 + 1 - int64(i), LastSeen: now.Add(-23 * time.Hour)})
		}
		return store{patterns: patterns}
	}
	for name, test := range map[string]struct {
		store         store
		calls, listed int
		ending        string
	}{
		"none":               {spikes(0), 1, 0, "in the last day: 0\n"},
		"one":                {spikes(1), 1, 1, "in the last day: 1\n" + `- "<*> spike 0" in "orders", 9007199254740993 times` + "\n"},
		"over a usual page":  {spikes(45), 2, 45, `spike 44" in "orders", 9007199254740949 times` + "\n"},
		"many pages":         {spikes(2130), 23, 2130, `spike 2129" in "orders", 9007199254738864 times` + "\n"},
		"no such label":      {store{}, 1, 0, "search with since or first_seen_since.\n"},
		"the catalog is out": {store{err: errors.New("down")}, 1, 0, "I cannot tell: the catalog cannot be read at present.\n"},
	} {
		var out strings.Builder
		options := registry.Options{Catalog: test.store, CacheDir: cacheDir}
		err := ask(t.Context(), options, scriptedModel{now}, &out)
		said := out.String()
		if err != nil || strings.Count(said, "\ncalls ") != test.calls || strings.Count(said, "\n- ") != test.listed ||
			!strings.HasSuffix(said, test.ending) || strings.Contains(said, "decoy") {
			t.Errorf("%s: %v\n%s", name, err, said)
		}
	}
}
