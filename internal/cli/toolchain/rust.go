package toolchain

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

const rustTarget = "wasm32-unknown-unknown"

func (b *build) compileRust() (string, error) {
	if !isOnPath("cargo") {
		return "", installRust.missing()
	}
	if libraries := b.ask("rustc", "--print", "target-libdir", "--target", rustTarget); libraries != "" && !exists(libraries) {
		return "", installRustTarget.missing()
	}
	// Settings can move the target folder, so only Cargo knows where the module is.
	var messages bytes.Buffer
	cargo := b.command("cargo", "build", "--release", "--lib", "--target", rustTarget, "--message-format=json-render-diagnostics")
	cargo.Stdout = &messages
	if err := b.finish(cargo); err != nil {
		return "", err
	}
	for line := range bytes.Lines(messages.Bytes()) {
		var artifact struct {
			Manifest  string `json:"manifest_path"`
			Filenames []string
		}
		if json.Unmarshal(line, &artifact) != nil || !isSameFile(artifact.Manifest, filepath.Join(b.dir, "Cargo.toml")) {
			continue
		}
		for _, file := range artifact.Filenames {
			if strings.HasSuffix(file, ".wasm") {
				return file, nil
			}
		}
	}
	return "", errors.New(`cargo made no module; Cargo.toml must be the tool's own, with crate-type = ["cdylib"] under [lib]`)
}

func isSameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
