// Package casefile reads a YAML file of test cases, and runs them against a
// module in the sandbox.
//
// A case file may come with a stranger's project, so it has no way to grant
// anything: every reply that the module gets is written in the file itself.
package casefile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/wasmtool/wasmtool/internal/yamlnode"
	"github.com/wasmtool/wasmtool/registry"
)

// format holds the version of the file format, and the limits on a file.
var format = yamlnode.Format{Version: 1, MaxBytes: 4 << 20, MaxValues: 500_000, MaxText: 16 << 20, MaxDepth: 200}

// The most that a file may ask for.
const (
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
	source := bufio.NewReader(r)
	if magic, _ := source.Peek(4); string(magic) == "\x00asm" {
		return nil, errors.New("it is a module, not a case file; give a module a name that ends in .wasm")
	}
	f := &File{}
	if err := format.Read(source, dir, f.read); err != nil {
		return nil, err
	}
	if f.Module != "" && !filepath.IsAbs(f.Module) {
		f.Module = filepath.Join(dir, f.Module)
	}
	return f, nil
}

func (f *File) read(root yamlnode.Node) error {
	if root.IsNull() {
		return errors.New("it is empty; give it a list of cases")
	}
	limits := &f.spec.Limits
	err := fields{
		"version":  func(yamlnode.Node) error { return nil }, // the format has checked it
		"module":   yamlnode.Into(&f.Module, yamlnode.Text),
		"env":      yamlnode.Into(&f.spec.Grants.Env, yamlnode.Environment),
		"config":   yamlnode.Into(&f.spec.Config, yamlnode.TextMap),
		"args":     yamlnode.Into(&f.spec.Args, yamlnode.ListOf("[-s, -l]", yamlnode.Argument)),
		"stateful": yamlnode.Into(&f.spec.Stateful, yamlnode.Bool),
		"cases":    yamlnode.Into(&f.Cases, yamlnode.ListOf("[{input: {name: Ada}}]", readCase)),
		"limits": fields{
			"timeout": yamlnode.Into(&limits.Timeout, readTimeout),
			"memory":  yamlnode.Into(&limits.Memory, readMemory),
			"fuel":    yamlnode.Into(&limits.Fuel, readFuel),
		}.read,
	}.read(root)
	if err == nil && (len(f.Cases) == 0 || len(f.Cases) > maxCases) {
		err = root.Errorf("it has %d cases; write from 1 to %d under the key cases", len(f.Cases), maxCases)
	}
	return err
}
