// Package cache keeps compiled modules on disk between processes.
//
// An entry is one file that holds a list of byte strings under a [Key]. It is written
// under a temporary name and then renamed, so processes share a cache without a lock.
// Past [MaxBytes], the least recently used entries are evicted.
//
// What it holds is executable code. It therefore uses only a directory and files
// that nobody else can write, and checks each entry whole before any of it is
// used. On any doubt an entry is a miss: the worst
// that a broken cache can do is cause a compile.
package cache

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// MaxBytes is the size past which the entries used longest ago are removed.
const MaxBytes = 1 << 30

const (
	// entriesDir lies inside the cache's directory, which may hold other files too.
	entriesDir  = "compiled"
	entrySuffix = ".wtc"
	tempSuffix  = ".wtc-partial"
	// staleAfter is how old an entry's time of last use may get, and how long a
	// partial file may lie before it counts as abandoned.
	staleAfter = time.Hour
)

// Key identifies an entry. It must be a digest of all that the entry depends on,
// such as the module, the rewriter's version and the engine, since nothing is ever
// invalidated.
type Key [32]byte

func (k Key) fileName() string { return hex.EncodeToString(k[:]) + entrySuffix }

// Cache names a cache's directory. It keeps nothing open, so it may be copied and
// used concurrently. The zero Cache stores nothing and always misses.
type Cache struct {
	dir   string
	limit int64
}

// At returns the cache in dir, which is created when something is first stored.
func At(dir string) Cache { return Cache{dir: dir, limit: MaxBytes} }

// DefaultDir returns $WASMTOOL_CACHE, or else a directory in the user's cache.
func DefaultDir() (string, error) {
	if dir := os.Getenv("WASMTOOL_CACHE"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "wasmtool"), nil
}

// open returns the directory of entries, or nil unless it exists and is private.
func (c Cache) open() *os.Root {
	if c.dir == "" {
		return nil
	}
	root, err := os.OpenRoot(filepath.Join(c.dir, entriesDir))
	if err != nil {
		return nil
	}
	if info, err := root.Stat("."); err != nil || !isPrivate(info) {
		_ = root.Close()
		return nil
	}
	return root
}

// Use passes the parts that were stored under key to use, if there are any. They
// are valid only until it returns.
func (c Cache) Use(key Key, use func(parts [][]byte)) {
	root := c.open()
	if root == nil {
		return
	}
	defer func() { _ = root.Close() }()
	info, err := root.Lstat(key.fileName())
	if err != nil || !info.Mode().IsRegular() || !isPrivate(info) || info.Size() > c.limit {
		return
	}
	file, err := root.Open(key.fileName())
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	content, unmap, err := mapFile(file, int(info.Size()))
	if err != nil {
		return
	}
	defer unmap()
	if now := time.Now(); now.Sub(info.ModTime()) > staleAfter {
		_ = root.Chtimes(key.fileName(), now, now)
	}
	if parts := decodeEntry(key, content); parts != nil {
		use(parts)
	}
}

// Put stores parts under key. Readers see the whole entry or none. An error is
// worth a warning, and no more.
func (c Cache) Put(key Key, parts [][]byte) error {
	if c.dir == "" {
		return nil
	}
	dir := filepath.Join(c.dir, entriesDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root := c.open()
	if root == nil {
		return fmt.Errorf("%s must be a directory that you own and that nobody else can write", dir)
	}
	defer func() { _ = root.Close() }()
	defer c.evict(root)
	temp := rand.Text() + tempSuffix
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		if err = cmp.Or(writeEntry(file, key, parts), file.Close()); err == nil {
			err = root.Rename(temp, key.fileName())
		}
	}
	if err != nil {
		_ = root.Remove(temp)
		return fmt.Errorf("%s: %w", dir, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}
