package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/wasmtool/wasmtool/registry"
)

// computeWork is what guest/script and guest/python both do.
var computeWork = []struct{ operation, title string }{
	{"fib", "Recursive fib(25)"}, {"sort", "Making and sorting 20,000 numbers"}, {"rows", "1,000 rows through JSON and a regular expression"},
}

// typescriptRows measures the project that wasmtool new writes, and then computing in its place.
func typescriptRows(s *suite) {
	dir := must(os.MkdirTemp("", "wasmtool-bench"))
	s.afterGroup(func() error { return os.RemoveAll(dir) })
	wasmtool, project := s.command(), filepath.Join(dir, "hello")
	source, module, cache := filepath.Join(project, "tool.ts"), filepath.Join(project, "hello.wasm"), filepath.Join(dir, "cache")
	must(run(exec.Command(wasmtool, "new", project, "--lang", "typescript")))
	original, edits := must(os.ReadFile(source)), 0

	// editAndCall times an edit, a build and a call, once the given folders are gone.
	editAndCall := func(without ...string) figure {
		return repeat(5, showTime, func() float64 {
			for _, folder := range without {
				check(os.RemoveAll(folder))
			}
			edits++
			check(os.WriteFile(source, fmt.Appendf(original, "handle('edit%d', {}, () => {});\n", edits), 0o600))
			began := time.Now()
			for _, args := range [][]string{{"build", project}, {"call", fmt.Sprintf("tool.hello.edit%d", edits), "--module", "hello=" + module}} {
				command := exec.Command(wasmtool, args...)
				command.Env = append(os.Environ(), "WASMTOOL_CACHE="+cache)
				must(run(command))
			}
			return time.Since(began).Seconds()
		})
	}
	first := editAndCall(cache, filepath.Join(project, "node_modules"), filepath.Join(project, "package-lock.json"))
	installed := editAndCall(cache)
	again := editAndCall()
	const rebuild = "Building and calling an edited tool"
	s.add(row{work: rebuild, beside: "The first time, which installs packages and compiles QuickJS", ours: again, peer: first})
	s.add(row{work: rebuild, beside: "The first time, with the packages installed", ours: again, peer: installed})

	greet := s.sandbox(module, registry.Options{}).call("greet", `{"name":"Ada"}`, `{"text":"hello Ada"}`)
	s.add(row{work: "`greet` with zod, a module of " + showBytes(float64(must(os.Stat(module)).Size())), ours: race(greet)[0]})

	check(os.CopyFS(project, os.DirFS("guest/script")))
	check(os.WriteFile(source, []byte(`import "./tool.js";`), 0o600))
	must(run(exec.Command(wasmtool, "build", project)))
	computing := s.sandbox(module, registry.Options{})
	for _, work := range computeWork {
		var result int
		node := repeat(5, showTime, func() (seconds float64) {
			must(fmt.Sscan(string(must(run(exec.Command("node", filepath.Join(project, "node.js"), work.operation)))), &result, &seconds))
			return seconds
		})
		ours := race(computing.call(work.operation, `{}`, fmt.Sprintf(`{"is":%d}`, result)))[0]
		s.add(row{work: work.title, beside: "Node, warm, with no sandbox", ours: ours, peer: node})
	}
}
