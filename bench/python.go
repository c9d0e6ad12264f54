package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/wasmtool/wasmtool/registry"
)

// greetInPython does the work of the project's greet, with no check of its arguments.
const greetInPython = `import json, sys; print(json.dumps({"text": "hello " + json.load(sys.stdin)["name"]}, separators=(",", ":")))`

// pythonRows measures the project that wasmtool new writes, with some computing added.
func pythonRows(s *suite) {
	dir := must(os.MkdirTemp("", "wasmtool-bench"))
	s.afterGroup(func() error { return os.RemoveAll(dir) })
	project := filepath.Join(dir, "hello")
	source, module := filepath.Join(project, "tool.py"), filepath.Join(project, "hello.wasm")
	must(run(exec.Command(s.command(), "new", project, "--lang", "python")))
	check(os.CopyFS(project, os.DirFS("guest/python")))
	check(os.WriteFile(source, append(must(os.ReadFile(source)), "import work\nfor run in work.fib, work.sort, work.rows: operation(run)\n"...), 0o600))
	must(run(exec.Command(s.command(), "build", project)))
	tool := s.sandbox(module, registry.Options{})

	// python3 may be a version manager's script, which would add its own time.
	python := string(must(run(exec.Command("python3", "-c", "import sys; print(sys.executable)"))))
	version := strings.Replace(string(must(run(exec.Command(python, "-V")))), "Python", "CPython", 1)
	const input, output = `{"name":"Ada"}`, `{"text":"hello Ada"}`
	process := func(script, want string) work {
		return expect(want, func() ([]byte, error) {
			command := exec.Command(python, "-I", "-c", script)
			command.Stdin = strings.NewReader(input)
			return run(command)
		})
	}
	f := race(tool.call("greet", input, output), process(greetInPython, output), process("pass", ""))
	title := "`greet` in Python, a module of " + showBytes(float64(must(os.Stat(module)).Size()))
	s.add(row{work: title, beside: "The same in a new `python3 -I`, with no sandbox", ours: f[0], peer: f[1]})
	s.add(row{work: title, beside: "A new `python3 -I` that does nothing", ours: f[0], peer: f[2]})

	for _, work := range computeWork {
		var result int
		native := repeat(5, showTime, func() (seconds float64) {
			must(fmt.Sscan(string(must(run(exec.Command(python, "-I", filepath.Join(project, "work.py"), work.operation)))), &result, &seconds))
			return seconds
		})
		ours := race(tool.call(work.operation, `{}`, fmt.Sprintf(`{"result":%d}`, result)))[0]
		s.add(row{work: work.title, beside: version + ", warm, with no sandbox", ours: ours, peer: native})
	}
}
