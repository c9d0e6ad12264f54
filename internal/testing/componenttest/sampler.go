package componenttest

import (
	"context"
	"path/filepath"
)

// Language is one in which the sampler is written.
type Language string

// The languages.
const (
	Rust       Language = "rust"
	C          Language = "c"
	Python     Language = "python"
	JavaScript Language = "javascript"
)

// The interfaces that the sampler exports.
const (
	Words  = "wasmtool:sampler/words@0.1.0"
	Shapes = "wasmtool:sampler/shapes@0.1.0"
)

// Sampler returns the path of the world in testdata/sampler/wit, built with a language's
// usual toolchain.
func Sampler(ctx context.Context, language Language) (string, error) {
	name, output := "sampler-"+string(language), string(language)+".wasm"
	if language == C {
		name = "sampler-rust" // whose build writes the C bindings
	}
	dir, err := Once(name, testdata("sampler"), func(dir string) error {
		switch language {
		case Python:
			return ComponentizePy(ctx, dir, "-d", "wit", "-w", "sampler", "componentize", "-p", "python", "app", "-o", output)
		case JavaScript:
			return Node(ctx, dir, "componentize-js", "javascript/sampler.js", "--wit", "wit", "-n", "sampler", "-o", output)
		}
		return buildRustAndC(ctx, dir)
	})
	return filepath.Join(dir, output), err
}

func buildRustAndC(ctx context.Context, dir string) error {
	if err := Cargo(ctx, filepath.Join(dir, "rust"), "sampler", "../rust.wasm"); err != nil {
		return err
	}
	err := Run(ctx, dir, "clang", "--target=wasm32-wasi", "-mexec-model=reactor", "-O2", "-Wall", "-Werror",
		"-o", "core.wasm", "c/tool.c", "c/sampler.c", "c/sampler_component_type.o")
	if err != nil {
		return err
	}
	return Node(ctx, dir, "jco", "new", "core.wasm", "--wasi-reactor", "-o", "c.wasm")
}
