// Command bench measures wasmtool beside its peers in one run, and prints the
// tables of docs/performance.md. Run it with make bench.
//
// A group is a function that sets up its contenders, times them with race and
// adds rows. Every timed call has its answer checked.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
)

var groups = []struct {
	name, title string
	run         func(*suite)
}{
	{"echo", "An isolated call", echoRows},
	{"compute", "Compute", computeRows},
	{"libraries", "Real libraries in a Go guest", libraryRows},
	{"large", "Large memory and large messages", largeRows},
	{"host", "The host", hostRows},
	{"busy", "A host under load", loadedHostRows},
	{"callers", "Callers", callerRows},
	{"search", "pattern_search over 100,000 patterns", searchRows},
	{"questions", "Matching and paging, 100,000 patterns", questionRows},
	{"postgres", "100,000 patterns in PostgreSQL", databaseRows},
	{"load", "Loading a catalog", loadRows},
	{"grants", "Grants", grantRows},
	{"languages", "Languages and Extism plugins", languageRows},
	{"typescript", "Tools in TypeScript", typescriptRows},
	{"python", "Tools in Python", pythonRows},
	{"remote", "Remote tools", remoteRows},
	{"components", "Components", componentRows},
	{"scripts", "Code mode", scriptRows},
	{"serve", "MCP", serveRows},
}

// children are measurements of memory, which need a process to themselves.
var children = map[string]func(args []string){
	"idle-ours":   idleInstancesChild,
	"idle-extism": idlePluginsChild,
	"load":        loadChild,
}

func main() {
	log.SetFlags(0)
	only := flag.String("only", "", "run the groups that match this `pattern`")
	chart := flag.String("chart", "../docs/speed.svg", "after a full run, draw the chart to this `file`")
	child := flag.String("child", "", "for the benchmark's own use")
	profile := flag.String("cpuprofile", "", "write a profile of the run to this `file`")
	flag.Parse()
	if *child != "" {
		children[*child](flag.Args())
		return
	}
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	wanted := must(regexp.Compile(*only))
	s := newSuite()
	fmt.Printf("%s %s/%s, %d cores. A figure is: median ±spread (99th percentile).\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, group := range groups {
		if wanted.MatchString(group.name) {
			printHeader(group.title)
			group.run(s)
			s.endGroup()
		}
	}
	if *only == "" {
		check(os.WriteFile(*chart, drawChart(s.rows), 0o644))
	}
}

// check ends the run on an error, since a figure for failing work would mislead.
func check(err error) {
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
