package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/wasmtool/wasmtool/internal/testing/componenttest"
	"github.com/wasmtool/wasmtool/registry"
)

const (
	wordsQuery = `{"q":{"text":"connection refused by the database again","min-length":3}}`
	wordsTally = `{"result":{"words":5,"longest":"connection","mean":6.6,"lengths":[10,7,3,8,5]}}`
)

// componentRows measures the sampler's tally-words.
func componentRows(s *suite) {
	dir := must(os.MkdirTemp("", "wasmtool-bench"))
	s.afterGroup(func() error { return os.RemoveAll(dir) })
	tally := func(module string) work {
		return s.sandbox(module, registry.Options{}).call("tally-words", wordsQuery, wordsTally)
	}
	rust, python := must(componenttest.Sampler(background, componenttest.Rust)), must(componenttest.Sampler(background, componenttest.Python))

	project, native := filepath.Join(dir, "words"), filepath.Join(dir, "words.wasm")
	must(run(exec.Command(s.command(), "new", project, "--lang", "rust")))
	check(os.WriteFile(filepath.Join(project, "src", "lib.rs"), must(os.ReadFile("guest/words.rs")), 0o600))
	must(run(exec.Command(s.command(), "build", project, "-o", native)))
	f := race(tally(rust), tally(native))
	s.add(row{work: "An isolated call of a Rust component", beside: "The same tool on our own ABI", ours: f[0], peer: f[1]})

	// The Rust component takes wasmtime only microseconds. So its figure is nearly all
	// the binding's work, which is the same for both components.
	peer, binding := s.freshInstances(python), s.freshInstances(rust)
	ours := race(tally(python), peer.call, binding.call)[0]
	gross, overhead := peer.figure(), binding.figure()
	s.add(row{work: "An isolated call of a Python component", beside: "wasmtime through its Python binding, a new instance", ours: ours, peer: gross})
	s.add(row{work: "The same", beside: fmt.Sprintf("Less %s, which is the most that the binding adds", showTime(overhead.median)),
		ours: ours, peer: figure{median: gross.median - overhead.median, show: showTime}})

	load := func() float64 {
		command := exec.Command(s.command(), "call", "tool.bench.tally-words", wordsQuery, "--module", "bench="+python)
		command.Env = append(os.Environ(), "WASMTOOL_CACHE="+filepath.Join(dir, "cache"))
		began := time.Now()
		must(run(command))
		return time.Since(began).Seconds()
	}
	first := repeat(1, showTime, load)
	s.add(row{work: "`wasmtool call` of the Python component, cached", beside: "Its first load", ours: repeat(5, showTime, load), peer: first})
}

// freshInstances is a component in wasmtime's own runtime. It keeps the times that the
// other process measures, which leave out the pipe and JSON.
type freshInstances struct {
	oracle  *componenttest.Oracle
	seconds []float64
}

func (s *suite) freshInstances(path string) *freshInstances {
	oracle := must(componenttest.StartOracle(background, path, componenttest.Cranelift))
	s.afterGroup(oracle.Close)
	return &freshInstances{oracle: oracle}
}

func (p *freshInstances) call() error {
	return expect(`{"words": 5, "longest": "connection", "mean": 6.6, "lengths": [10, 7, 3, 8, 5]}`, func() ([]byte, error) {
		answer, err := p.oracle.Ask(componenttest.Call{Interface: componenttest.Words, Function: "tally-words", With: []byte(wordsQuery)})
		p.seconds = append(p.seconds, answer.Seconds)
		return answer.Result, err
	})()
}

func (p *freshInstances) figure() figure { return summarise([][]float64{p.seconds}, showTime) }
