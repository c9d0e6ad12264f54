// Package modulestore keeps fetched modules on disk, in the cache's directory, so
// that they run with no network.
//
// A module is filed under a digest that fixes it: its own or, if the config gives only
// that, its manifest's. Beside it is a [Note]. Files appear whole or not at all, and
// are never evicted. Whoever runs one checks it against its SHA-256.
package modulestore

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/wasmtool/wasmtool/internal/atomicfile"
	"github.com/wasmtool/wasmtool/internal/origin"
	"github.com/wasmtool/wasmtool/internal/sandbox/cache"
)

// Store is the directory of fetched modules. It is created when first written to.
type Store string

// Note says what a stored module is.
type Note struct {
	Source string `json:"source"`
	SHA256 string `json:"sha256"`
	Bytes  int64  `json:"bytes"`
}

// Default returns the store in $WASMTOOL_CACHE, or else in the user's cache.
func Default() (Store, error) {
	dir, err := cache.DefaultDir()
	if err != nil {
		return "", errors.New("there is no cache folder to keep fetched modules in; set $WASMTOOL_CACHE to one")
	}
	return In(dir), nil
}

// In returns the store of the cache in dir.
func In(dir string) Store { return Store(filepath.Join(dir, "fetched")) }

// Path returns the file of the module that is filed under key, a digest in hexadecimal.
func (s Store) Path(key string) string { return filepath.Join(string(s), key+".wasm") }

func (s Store) notePath(key string) string { return filepath.Join(string(s), key+".json") }

// Note returns what is known of the module under key, which may be nothing.
func (s Store) Note(key string) (note Note) {
	content, err := os.ReadFile(s.notePath(key))
	if err != nil || json.Unmarshal(content, &note) != nil || !origin.IsDigest("sha256:"+note.SHA256) {
		return Note{}
	}
	return note
}

// Put files a module under key. The source is shown to the user, so it must hold no secret.
func (s Store) Put(key, source string, module []byte) error {
	note, err := json.Marshal(Note{source, fmt.Sprintf("%x", sha256.Sum256(module)), int64(len(module))})
	if err == nil {
		err = os.MkdirAll(string(s), 0o700)
	}
	if err == nil {
		err = atomicfile.Write(s.notePath(key), note)
	}
	if err == nil {
		err = atomicfile.Write(s.Path(key), module)
	}
	if err != nil {
		return fmt.Errorf("the module cannot be stored (%w); make room, or set $WASMTOOL_CACHE to a writable folder", err)
	}
	return nil
}

// Reserve waits until no other call or process is fetching the module under key.
// It only saves downloads, so where files cannot be locked it waits for nobody.
func (s Store) Reserve(ctx context.Context, key string) (release func()) {
	_ = os.MkdirAll(string(s), 0o700) // Put reports the failure
	path := filepath.Join(string(s), key+".fetching")
	lock := flock.New(path)
	if locked, _ := lock.TryLockContext(ctx, 20*time.Millisecond); !locked {
		return func() {}
	}
	return func() {
		_ = lock.Unlock()
		_ = os.Remove(path)
	}
}

// List returns the notes of the stored modules.
func (s Store) List() (notes []Note, err error) {
	err = s.each(func(name, key string) error {
		if name == key+".wasm" {
			notes = append(notes, s.Note(key))
		}
		return nil
	})
	return notes, err
}

// Clear removes the store's own files, with any that a killed process left half written.
func (s Store) Clear() error {
	return s.each(func(name, _ string) error { return os.Remove(filepath.Join(string(s), name)) })
}

func (s Store) each(visit func(name, key string) error) error {
	files, err := os.ReadDir(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, file := range files {
		if key, _, _ := strings.Cut(strings.TrimPrefix(file.Name(), "."), "."); origin.IsDigest("sha256:" + key) {
			if failure := visit(file.Name(), key); !errors.Is(failure, fs.ErrNotExist) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}
