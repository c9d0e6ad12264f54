// Package casefile reads a YAML file of test cases, and runs them against a
// module in the sandbox.
//
// A case file may come with a stranger's project, so it has no way to grant
// anything: every reply that the module gets is written in the file itself.
package casefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/registry"
)

// version is that of the file format.
const version = 1

// The most that a file may be, and ask for.
const (
	maxBytes   = 4 << 20
	maxCases   = 10_000
	maxTimeout = time.Minute
	maxMemory  = 1 << 30
)

// File is a parsed case file.
type File struct {
	// Module is the path of the module to test, or "" if the file names none.
	Module string
	Cases  []Case
	spec   registry.ToolSpec
}

// Load reads a case file.
func Load(path string) (*File, error) {
	source, err := os.Open(path)
	var f *File
	if err == nil {
		defer func() { _ = source.Close() }()
		f, err = Parse(source, filepath.Dir(path))
	}
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		err = fault.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Parse reads a case file whose module, if its path is relative, lies in dir.
func Parse(r io.Reader, dir string) (*File, error) {
	source, err := io.ReadAll(io.LimitReader(text.NewReader(r), maxBytes+1))
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(source, []byte("\x00asm")), bytes.HasPrefix(source, []byte("a\u736d")): // as is, or taken for UTF-16
		return nil, errors.New("it is a module, not a case file; give a module a name that ends in .wasm")
	case len(source) > maxBytes:
		return nil, fmt.Errorf("it is over the limit of %s; split it", text.Size(maxBytes))
	}
	f := &File{}
	root, err := parseTree(source)
	if err == nil {
		err = f.read(root)
	}
	if err != nil {
		if at := bytes.Index(source, []byte("\u00a0")); at >= 0 {
			err = fmt.Errorf("%w (line %d has a no-break space, which YAML takes for a letter)", err, lineAt(source, at))
		}
		return nil, err
	}
	if f.Module != "" && !filepath.IsAbs(f.Module) {
		f.Module = filepath.Join(dir, f.Module)
	}
	return f, nil
}

func (f *File) read(root node) error {
	// The version comes first: another version's keys are not spelling mistakes.
	for i, key := range root.keys {
		if key.Value == "version" && root.items[i].Value != strconv.Itoa(version) {
			return root.items[i].expected(fmt.Sprintf("version %d, the one that this wasmtool reads", version))
		}
	}
	limits := &f.spec.Limits
	err := fields{
		"version":  func(node) error { return nil },
		"module":   set(&f.Module, node.text),
		"env":      set(&f.spec.Grants.Env, readEnv),
		"config":   set(&f.spec.Config, node.texts),
		"args":     set(&f.spec.Args, each(readArgument)),
		"stateful": set(&f.spec.Stateful, node.boolean),
		"cases":    set(&f.Cases, each(readCase)),
		"limits": fields{
			"timeout": set(&limits.Timeout, node.timeout), "memory": set(&limits.Memory, node.memory), "fuel": set(&limits.Fuel, node.fuel),
		}.read,
	}.read(root)
	if err == nil && (len(f.Cases) == 0 || len(f.Cases) > maxCases) {
		err = root.errorf("it has %d cases; write from 1 to %d under the key cases", len(f.Cases), maxCases)
	}
	return err
}

func readEnv(n node) (map[string]string, error) {
	for i, key := range n.keys {
		if key.Value == "" || strings.Contains(key.Value, "=") || strings.Contains(key.Value+n.items[i].Value, "\x00") {
			return nil, n.items[i].errorf("the variable %s has no name, an = in its name, or a NUL", quote(key.Value))
		}
	}
	return n.texts()
}

func readArgument(n node) (string, error) {
	if strings.Contains(n.Value, "\x00") {
		return "", n.errorf("an argument cannot hold a NUL")
	}
	return n.text()
}
