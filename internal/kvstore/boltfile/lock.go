package boltfile

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/wasmtool/wasmtool/internal/kvstore/txn"
)

// maxPoll is the longest pause between tries for a lock file. A blocking file
// lock could not be given up.
const maxPoll = 4 * time.Millisecond

// lockNamed takes a lock between processes on the store at path. The system frees
// it if its holder dies. The process that is next holds a second lock while it
// waits, so a busy one cannot keep cutting in.
//
// Different releases may share a store, so the lock files' names must not change.
func lockNamed(w txn.Wait, path, name string) (*flock.Flock, error) {
	path = filepath.Join(followLink(path)+".locks", name)
	next, err := lockFile(w, path+".next")
	if err != nil {
		return nil, withoutPath(err)
	}
	defer func() { _ = next.Unlock() }()
	held, err := lockFile(w, path)
	return held, withoutPath(err)
}

// followLink lets a store and a symbolic link to it share their locks.
func followLink(path string) string {
	if _, err := os.Readlink(path); err == nil {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			return target
		}
	}
	return path
}

func lockFile(w txn.Wait, path string) (*flock.Flock, error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDWR|os.O_CREATE)) // NFS locks only what is open for writing
	err := w.Poll(maxPoll, lock.TryLock)
	if errors.Is(err, os.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = w.Poll(maxPoll, lock.TryLock)
		}
	}
	return lock, err
}
