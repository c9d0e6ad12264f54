package toolchain

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/internal/text"
)

var (
	// With bulk memory errno is a real thread-local variable, and clang 14 crashes
	// on one under any other TLS model.
	cCompileFlags = []string{"-O2", "-mbulk-memory", "-ftls-model=local-exec"}
	// With the stack first, an overflow traps, where it would overwrite the data.
	cLinkFlags = []string{"-mexec-model=reactor", "-Wl,--stack-first", "-Wl,-z,stack-size=262144"}
)

func (b *build) compileC() (string, error) {
	clang, target, err := b.findClang()
	if err != nil {
		return "", err
	}
	sources, err := cSources(b.dir)
	if err != nil {
		return "", err
	}
	own, err := readFlags(filepath.Join(b.dir, "compile_flags.txt"))
	if err != nil {
		return "", err
	}
	// Linking is a step of its own, because with -O there clang would run
	// wasm-opt if it found one, and lose the function names.
	link := slices.Concat([]string{target, "-o", b.moduleFile()}, cLinkFlags)
	for i, source := range sources {
		object := filepath.Join(b.scratch, fmt.Sprintf("%d-%s.o", i, filepath.Base(source)))
		args := slices.Concat([]string{target}, cCompileFlags, slices.DeleteFunc(slices.Clone(own), isLinkFlag), []string{"-c", source, "-o", object})
		if err := b.run(clang, args...); err != nil {
			return "", err
		}
		link = append(link, object)
	}
	return b.moduleFile(), b.run(clang, append(link, slices.DeleteFunc(own, func(f string) bool { return !isLinkFlag(f) })...)...)
}

func isLinkFlag(flag string) bool {
	return strings.HasPrefix(flag, "-l") || strings.HasPrefix(flag, "-L") || strings.HasPrefix(flag, "-Wl,")
}

// findClang returns a compiler, and the target flag under which it has a C library.
func (b *build) findClang() (clang, target string, err error) {
	clang = "clang"
	if sdk := os.Getenv("WASI_SDK_PATH"); sdk != "" {
		if clang, _ = filepath.Abs(filepath.Join(sdk, "bin", "clang")); !isOnPath(clang) {
			return "", "", fmt.Errorf("WASI_SDK_PATH is %s, which has no bin/clang; correct it or unset it", sdk)
		}
	}
	if !isOnPath(clang) {
		return "", "", installC("clang", "libclang-rt-dev-wasm32").missing()
	}
	lacks := func(what string) error {
		major, _, _ := strings.Cut(b.ask(clang, "-dumpversion"), ".")
		return installC(what, "libclang-rt-"+major+"-dev-wasm32").missing()
	}
	// clang answers with the bare name for what it cannot find.
	has := func(question string) bool {
		path := b.ask(clang, target, question)
		return filepath.IsAbs(path) && exists(path)
	}
	for _, target = range []string{"--target=wasm32-wasip1", "--target=wasm32-wasi"} { // the second is the older name
		switch {
		case !has("-print-file-name=crt1-reactor.o"):
			continue
		case !has("-print-libgcc-file-name"):
			return "", "", lacks("clang's runtime library for WebAssembly")
		case !has("-print-prog-name=wasm-ld"):
			return "", "", lacks("the linker wasm-ld")
		}
		return clang, target, nil
	}
	return "", "", lacks("wasi-libc")
}

// cSources lists the C files at any depth, except tests and what is hidden. Each
// begins with ./, so that none reads as a flag.
func cSources(dir string) (sources []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
		case strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && strings.HasSuffix(path, ".c") && !strings.HasSuffix(path, "_test.c"):
			sources = append(sources, "./"+path)
		}
		return err
	})
	if err == nil && len(sources) == 0 {
		err = fmt.Errorf("%s has no .c file to compile", dir)
	}
	return sources, err
}

// readFlags reads the file that clangd reads too: one argument on each line.
func readFlags(path string) (flags []string, err error) {
	content, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range strings.Lines(string(content)) {
		if line = strings.TrimSpace(line); line != "" {
			flags = append(flags, line)
		}
	}
	return flags, err
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(text.NewReader(file))
}
