package toolchain

import (
	"errors"
	"io"
	"strings"
	"testing"
)

// clangWithout is a stand-in for a clang that finds everything but one part.
func clangWithout(part string) string {
	return `case "$*" in -dumpversion) echo 14.0.6;; *` + part + `*) echo absent;; *) echo /;; esac`
}

func TestAMissingToolGetsItsInstallCommand(t *testing.T) {
	const apt = "apt-get install clang lld wasi-libc libclang-rt-14-dev-wasm32"
	for _, c := range []struct {
		language     Language
		programs     []string // pairs of name and script
		what, advice string
	}{
		{Go, nil, "Go", "conda-forge go"},
		{Rust, nil, "Rust", "sh.rustup.rs"},
		{Rust, []string{"cargo", "exit 1", "rustc", "echo /absent"}, "target", "rustup target add wasm32-unknown-unknown"},
		{C, nil, "clang", "apt-get install clang"},
		{C, []string{"clang", clangWithout("crt1")}, "wasi-libc", apt},
		{C, []string{"clang", clangWithout("libgcc")}, "runtime library", apt},
		{C, []string{"clang", clangWithout("wasm-ld")}, "wasm-ld", apt},
		{AssemblyScript, nil, "Node.js", "nodejs"},
		{AssemblyScript, []string{"node", "exit 1"}, "npm", "nodejs"},
	} {
		for i := 1; i < len(c.programs); i += 2 {
			c.programs[i] = "#!/bin/sh\n" + c.programs[i]
		}
		t.Setenv("PATH", folderWith(t, c.programs...))
		t.Setenv("WASI_SDK_PATH", "")
		dir := folderWith(t, "package.json", `{"devDependencies": {"not-installed": "1"}}`)
		_, err := Build(t.Context(), Options{Dir: dir, Language: c.language, Log: io.Discard})
		if missing, ok := errors.AsType[*MissingError](err); !ok || !strings.Contains(missing.What, c.what) || !strings.Contains(missing.Install, c.advice) {
			t.Errorf("%s without %s: got %v", c.language, c.what, err)
		}
	}
}
