package toolchain

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// CheckOutput refuses a path where saving a module would destroy something else.
func CheckOutput(path string) error {
	info, err := os.Stat(path)
	switch {
	case os.IsPathSeparator(path[len(path)-1]), err == nil && !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a file; name a file for the module, such as -o tool.wasm", path)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Size() == 0:
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	const magic = "\x00asm"
	if start, _ := io.ReadAll(io.LimitReader(file, int64(len(magic)))); string(start) != magic {
		return fmt.Errorf("%s exists and is not a WebAssembly module; remove it, or name another file with -o", path)
	}
	return nil
}

// Save replaces the file in one step, so that a server that watches it never
// reads half a module.
func Save(path string, module []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	partial := filepath.Join(filepath.Dir(path), ".wasmtool-"+rand.Text())
	err := os.WriteFile(partial, module, 0o666)
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		_ = os.Remove(partial) // it may not exist
	}
	return err
}
