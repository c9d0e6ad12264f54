package catalog_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/testing/catalogtest"
)

func generatedFile(tb testing.TB, patterns int) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "patterns.json")
	if err := catalogtest.WriteFile(path, 1, patterns); err != nil {
		tb.Fatal(err)
	}
	return path
}

// BenchmarkSearch sets the whole host function, from request to reply, beside a scan.
func BenchmarkSearch(b *testing.B) {
	const size = 100_000
	patterns := slices.Collect(catalogtest.Patterns(1, size))
	index, err := catalog.Load(b.Context(), generatedFile(b, size))
	if err != nil {
		b.Fatal(err)
	}
	search := catalog.Functions(index, catalog.Scope{})["catalog.search"]
	for _, s := range catalogtest.Searches() {
		b.Run(s.Name+"/index", func(b *testing.B) {
			request, call := catalogtest.Arguments(s.Query), &capability.Call{}
			for b.Loop() {
				if _, err := search(b.Context(), call, request); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(call.Charged())/float64(b.N), "fuel/op")
		})
		b.Run(s.Name+"/scan", func(b *testing.B) {
			var total int
			for b.Loop() {
				_, total = catalogtest.Scan(patterns, s.Query)
			}
			b.ReportMetric(float64(total), "matches")
		})
	}
}

func BenchmarkMatch(b *testing.B) {
	patterns, random := slices.Collect(catalogtest.Patterns(1, 1_000_000)), rand.New(rand.NewPCG(1, 1))
	requests := make([][]byte, 500)
	for i := range requests {
		requests[i] = fmt.Appendf(nil, `{"line":%q}`, catalogtest.Line(random, patterns[i].Template))
	}
	for _, size := range []int{100_000, 1_000_000} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			index, err := catalog.NewIndex(b.Context(), patterns[:size], nil)
			if err != nil {
				b.Fatal(err)
			}
			match, call := catalog.Functions(index, catalog.Scope{})["catalog.match"], &capability.Call{}
			_, _ = match(b.Context(), call, requests[0]) // builds the index
			for i := 0; b.Loop(); i++ {
				if _, err := match(b.Context(), call, requests[i%len(requests)]); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(call.Charged())/float64(b.N), "fuel/op")
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, size := range []int{100_000, 1_000_000} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			path := generatedFile(b, size)
			info, err := os.Stat(path)
			if err != nil {
				b.Fatal(err)
			}
			b.SetBytes(info.Size())
			b.ReportAllocs()
			for b.Loop() {
				if _, err := catalog.Load(b.Context(), path); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
