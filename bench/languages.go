package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/wasmtool/wasmtool/registry"
)

// languageRows measures what wasmtool new writes, as wasmtool build compiles it.
func languageRows(s *suite) {
	dir := must(os.MkdirTemp("", "wasmtool-bench"))
	s.afterGroup(func() error { return os.RemoveAll(dir) })
	for _, language := range []struct{ flag, name string }{{"go", "Go"}, {"rust", "Rust"}, {"c", "C"}, {"assemblyscript", "AssemblyScript"}} {
		project, module := filepath.Join(dir, language.flag, "hello"), filepath.Join(dir, language.flag+".wasm")
		must(run(exec.Command(s.command(), "new", project, "--lang", language.flag)))
		must(run(exec.Command(s.command(), "build", project, "-o", module)))
		greet := s.sandbox(module, registry.Options{}).call("greet", `{"name":"Ada"}`, `{"text":"hello Ada"}`)
		size := showBytes(float64(must(os.Stat(module)).Size()))
		s.add(row{work: fmt.Sprintf("`greet` in %s, a module of %s", language.name, size), ours: race(greet)[0]})
	}

	inC := filepath.Join(dir, "vowels.wasm")
	must(run(exec.Command("clang", "--target=wasm32", "-O2", "-nostdlib", "-Wl,--no-entry", "-o", inC, "guest/tiny/vowels.c")))
	ready := string(must(run(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/extism/go-sdk"))))
	const text = "connection refused by the database"
	for _, plugin := range []struct{ title, module, want string }{
		{"An Extism plugin in C", inC, `{"count":12}`},
		{"Extism's `count_vowels`, in Rust", filepath.Join(ready, "wasm", "count_vowels.wasm"), `{"count":12,"total":12,"vowels":"aeiouAEIOU"}`},
	} {
		f := race(
			s.sandbox(plugin.module, registry.Options{}).call("count_vowels", `{"rawInput":"`+text+`"}`, plugin.want),
			s.plugin(plugin.module).fresh("count_vowels", text, plugin.want),
		)
		s.add(row{work: plugin.title, beside: extismFresh, ours: f[0], peer: f[1]})
	}
}
