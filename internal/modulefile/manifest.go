package modulefile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/ironclaw"
	"github.com/wasmtool/wasmtool/internal/text"
)

// IsManifest reports whether a path is that of an IronClaw manifest, and not of a module.
func IsManifest(path string) bool { return strings.EqualFold(filepath.Ext(path), ".toml") }

// Files lists what [Read] reads: the path itself, and the files that a manifest names.
func Files(path string) []string {
	files := []string{path}
	if !IsManifest(path) {
		return files
	}
	if manifest, _, err := readManifest(path); err == nil { // else Read reports it
		for _, name := range namedFiles(manifest) {
			if filepath.IsLocal(name) {
				files = append(files, filepath.Join(filepath.Dir(path), name))
			}
		}
	}
	return files
}

func namedFiles(m *ironclaw.Manifest) []string {
	return append([]string{m.Runtime.Module}, m.SchemaFiles()...)
}

func readManifest(path string) (*ironclaw.Manifest, []byte, error) {
	content, err := readRegular(anywhere{}, path, ironclaw.MaxManifestBytes)
	if abi.CodeOf(err) == abi.TooLarge {
		err = abi.Errorf(abi.TooLarge, "%s is over the limit of %s for a manifest", filepath.Base(path), text.Size(ironclaw.MaxManifestBytes))
	}
	if err != nil {
		return nil, nil, err
	}
	manifest, err := ironclaw.Parse(content)
	if err != nil {
		return nil, nil, abi.Errorf(abi.InvalidModule, "%s %v", filepath.Base(path), err)
	}
	return manifest, content, nil
}

// readBundle reads only inside the manifest's directory. A schema is shown to the model,
// so a manifest could otherwise publish any JSON file of the host.
func readBundle(path string, limit int64) ([]byte, error) {
	manifest, content, err := readManifest(path)
	if err != nil {
		return nil, err
	}
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer func() { _ = dir.Close() }()
	var files [][]byte
	var total int64
	for _, name := range namedFiles(manifest) {
		file, err := readRegular(dir, filepath.FromSlash(name), limit)
		if failure, ok := errors.AsType[*abi.Error](err); ok && failure.Code == abi.InvalidModule {
			err = abi.Errorf(abi.InvalidModule, "%s names %.200q, which must be a file in its directory; %s", filepath.Base(path), name, failure.Message)
		}
		if err != nil {
			return nil, err
		}
		files, total = append(files, file), total+int64(len(file))
		if err := CheckSize(total, limit); err != nil {
			return nil, err
		}
	}
	if !bytes.HasPrefix(files[0], []byte(componentHeader)) {
		return nil, abi.Errorf(abi.InvalidModule, "%s names %.200q, which is not a WebAssembly component", filepath.Base(path), manifest.Runtime.Module)
	}
	bundle := ironclaw.Bundle(files[0], content, files[1:])
	return bundle, CheckSize(int64(len(bundle)), limit)
}

const componentHeader = "\x00asm\x0d\x00\x01\x00"
