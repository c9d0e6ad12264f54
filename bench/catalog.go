package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/testing/catalogtest"
	"github.com/wasmtool/wasmtool/registry"
)

const catalogSeed = 1

func (s *suite) catalogFile(patterns int) string {
	path := s.path(fmt.Sprintf("patterns-%d.json", patterns))
	check(catalogtest.WriteFile(path, catalogSeed, patterns))
	s.afterGroup(func() error { return os.Remove(path) })
	return path
}

func searchRows(s *suite) {
	const size = 100_000
	reg := s.registry(registry.Options{Catalog: must(catalog.Load(background, s.catalogFile(size)))})
	patterns := slices.Collect(catalogtest.Patterns(catalogSeed, size))
	var sandboxed, scanned []work
	for _, search := range catalogtest.Searches() {
		arguments := catalogtest.Arguments(search.Query)
		_, total := catalogtest.Scan(patterns, search.Query)
		ours := asking(reg, "pattern_search", arguments, fmt.Sprintf(`"total_matched":%d,`, total))
		scan := func() error {
			catalogtest.Scan(patterns, search.Query)
			return nil
		}
		sandboxed, scanned = append(sandboxed, ours), append(scanned, scan)
		f := race(ours, scan)
		s.add(row{work: search.Name, beside: "Native scan and sort", ours: f[0], peer: f[1]})
	}
	f := race(inTurn(sandboxed), inTurn(scanned))
	s.add(row{"All of these in turn", "Native scan and sort", f[0], f[1], "pattern_search, 100,000 patterns"})
}

func inTurn(all []work) work {
	return func() error {
		for _, do := range all {
			if err := do(); err != nil {
				return err
			}
		}
		return nil
	}
}

func loadRows(s *suite) {
	if runtime.GOOS != "linux" {
		return // peak memory is read from /proc
	}
	files := []string{s.catalogFile(100_000), s.catalogFile(1_000_000)}
	var seconds, peaks [2][][]float64
	for range rounds {
		for n, file := range files {
			measured := inChild("load", file)
			seconds[n], peaks[n] = append(seconds[n], measured[:1]), append(peaks[n], measured[1:])
		}
	}
	s.add(row{work: "Time for 1,000,000 patterns", beside: "100,000", ours: summarise(seconds[1], showTime), peer: summarise(seconds[0], showTime)})
	s.add(row{work: "Peak memory for 1,000,000", beside: "100,000", ours: summarise(peaks[1], showBytes), peer: summarise(peaks[0], showBytes)})
	for n, count := range []string{"100,000", "1,000,000"} {
		size := figure{median: float64(must(os.Stat(files[n])).Size()), show: showBytes}
		s.add(row{work: "Peak memory for " + count, beside: "The file", ours: summarise(peaks[n], showBytes), peer: size})
	}
}

// loadChild prints the time to load a catalog, and the peak memory of the whole
// process once a first match has built its index too.
func loadChild(args []string) {
	began := time.Now()
	index := must(catalog.Load(background, args[0]))
	seconds := time.Since(began).Seconds()
	must(catalog.Functions(index, catalog.Scope{})["catalog.match"](background, &capability.Call{}, []byte(`{"line":"x"}`)))
	fmt.Println(seconds, processMemory(os.Getpid(), "VmHWM"))
}
