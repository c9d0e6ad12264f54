//go:build integration

package main

import (
	"strings"
	"testing"
)

func TestIntegrationNewAndBuildInRust(t *testing.T) {
	a := newAuthor(t)
	a.save("Cargo.toml", "[workspace]\nmembers = []\n")
	a.startTool("rust", "cargo", "test")
	a.failsToBuild("src/lib.rs", "fn main() { typo }", "cannot find value `typo`")
}

func TestIntegrationNewAndBuildInAssemblyScript(t *testing.T) {
	a := newAuthor(t)
	a.save("package.json", `{"private": true, "workspaces": ["packages/*"]}`)
	a.startTool("assemblyscript", "npm", "test")
}

func TestIntegrationNewAndBuildInC(t *testing.T) {
	a := newAuthor(t)
	a.startTool("c", "make", "test")

	// The native test links what the module does: files in folders, and the maths library.
	source := string(a.read("hello/tool.c"))
	a.save("hello/lib/root.c", "#include <math.h>\ndouble root(double x) { return sqrt(x); }\n")
	a.save("hello/tool.c", source+"double root(double);\ndouble side(double area) { return root(area); }\n")
	a.in("hello").run(0, "make", "test")

	// errno is thread-local, which clang 14 compiles under only one TLS model.
	a.save("hello/lib/number.c", "#include <errno.h>\n#include <stdlib.h>\nint overflows(const char *s) { errno = 0; return strtol(s, 0, 10) && errno == ERANGE; }\n")
	a.run(0, "wasmtool", "build", "hello", "-o", "hello.wasm")

	a.save("hello/tool.c", strings.Replace(source, "return NULL;", `wt_panic("lost %s", name);`, 1))
	call := []string{"call", "tool.hello.greet", `{"name":"Ada"}`, "--module", "hello=hello.wasm"}
	a.run(0, "wasmtool", "build", "hello", "-o", "hello.wasm")
	a.sees(a.run(1, "wasmtool", call...), "panic: lost Ada", "at greet")
	a.run(0, "wasmtool", "build", "hello", "-o", "hello.wasm", "--strip")
	if a.sees(a.run(1, "wasmtool", call...), "panic: lost Ada"); hasFunctionNames(a.read("hello.wasm")) {
		t.Error("--strip left the function names")
	}

	a.failsToBuild("tool.c", "typo", "unknown type name")
	a.failsToBuild("tool.c", strings.Replace(source, `"minLength": 1`, `"minLength": 1,`, 1), "does not load", "the inputSchema of greet is not valid JSON")
}

func TestIntegrationNewAndBuildInTypeScript(t *testing.T) {
	t.Setenv("npm_config_prefer_offline", "true")
	a := newAuthor(t)
	a.startTool("typescript", "npm", "test")
	a.sees(a.run(0, "wasmtool", "sdk", "update", "hello"), "up to date")
	if tested := a.run(0, "wasmtool", "test", "hello", "hello.wasm"); strings.Contains(tested, "warm-up") {
		a.Errorf("zod sets itself up in each call:\n%s", tested)
	}
	a.failsToBuild("tool.ts", "let a: = 1", "tool.ts:1:")
	a.failsToBuild("tool.ts", "type A = 1;\n\nthrow new Error('too soon');", "does not load", "Error: too soon", "tool.ts:3")
}

func TestIntegrationNewAndBuildInJavaScript(t *testing.T) {
	t.Setenv("npm_config_prefer_offline", "true")
	a := newAuthor(t)
	a.startTool("javascript", "npm", "test")
	a.save("hello/tool.js", string(a.read("hello/tool.js"))+`handle("get", {}, () => fetch("http://127.0.0.1/"));`)
	a.run(0, "wasmtool", "build", "hello", "-o", "hello.wasm")
	a.sees(a.run(0, "wasmtool", "inspect", "hello.wasm"), "by http.request")
}

func TestIntegrationNewAndBuildInPython(t *testing.T) {
	a := newAuthor(t)
	a.startTool("python", ".venv/bin/python", "-m", "unittest")
	a.sees(a.run(0, "wasmtool", "sdk", "update", "hello"), "up to date")
	inspected := a.run(0, "wasmtool", "inspect", "hello.wasm")
	if a.sees(inspected, "log.write", "0.1.0"); strings.Contains(inspected, "http") || strings.Contains(inspected, "kv.") {
		a.Errorf("a tool that uses no grant is said to:\n%s", inspected)
	}
	a.failsToBuild("requirements.txt", "not a requirement", "pip failed")
}
