package boltfile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/wasmtool/wasmtool/internal/kvstore/txn"
)

// lease is how long the file stays open for further reads. bbolt admits one
// process at a time, so this is also how long another one waits for it.
const lease = 5 * time.Millisecond

// File is the store's bbolt file. It is locked and opened when a call needs it,
// and closed again after a lease, so that other processes can use it too.
type File struct {
	path   string
	closed atomic.Bool

	mutex   txn.Mutex // guards the rest
	open    *openFile
	checked fileVersion // the file as it was when last known to be sound
}

// openFile is the lock and the database that are held during one lease.
type openFile struct {
	lock   *flock.Flock
	handle *os.File // bbolt's own
	db     *bolt.DB // nil if there is no file yet
	expiry *time.Timer
}

// transact runs one read or one commit on the bucket of entries, which is nil
// for a read while there is no file.
func (f *File) transact(ctx context.Context, write bool, fn func(data *bolt.Bucket) error) error {
	wait := txn.WaitWithin(ctx, "the key-value store's file is in use, perhaps by another process")
	if err := f.mutex.Lock(wait); err != nil {
		return err
	}
	defer f.mutex.Unlock()
	if f.closed.Load() {
		return txn.ErrClosed()
	}
	if err := f.acquire(wait, write); err != nil {
		_ = f.release()
		return withoutPath(err)
	}
	if f.open.db == nil {
		return fn(nil)
	}
	return withoutPath(f.runTx(write, fn))
}

// acquire leaves the file locked and, if it exists or is wanted, open.
func (f *File) acquire(w txn.Wait, create bool) error {
	if f.open == nil {
		lock, err := lockNamed(w, f.path, "store")
		if err != nil {
			return err
		}
		f.open = &openFile{lock: lock}
		f.open.expiry = time.AfterFunc(lease, f.expire)
	}
	if f.open.db != nil {
		return nil
	}
	if _, err := os.Lstat(f.path); errors.Is(err, os.ErrNotExist) {
		if !create {
			return nil
		}
		if err := createFile(f.path); err != nil {
			return err
		}
	}
	return f.openChecked(w)
}

// openChecked reads the whole file the first time, and again whenever something
// other than a commit has changed it.
func (f *File) openChecked(w txn.Wait) error {
	current, err := checkFile(f.path, f.checked)
	if err != nil {
		return err
	}
	options := &bolt.Options{Timeout: time.Nanosecond, NoStatistics: true, OpenFile: f.open.openExisting}
	err = w.Poll(maxPoll, func() (bool, error) {
		err := recoverDamage(func() (err error) {
			f.open.db, err = bolt.Open(f.path, 0o600, options)
			return err
		})
		if errors.Is(err, bolterrors.ErrTimeout) {
			return false, nil // a program that does not know our locks has it
		}
		return true, err
	})
	if err == nil && !current.follows(f.checked) {
		err = f.runTx(false, checkEntries)
	}
	if err == nil {
		f.checked = current
	}
	return err
}

func (o *openFile) openExisting(path string, flag int, mode os.FileMode) (_ *os.File, err error) {
	o.handle, err = os.OpenFile(path, flag&^os.O_CREATE, mode)
	return o.handle, err
}

// runTx runs a bbolt transaction. After a failure the file is closed.
func (f *File) runTx(write bool, fn func(data *bolt.Bucket) error) error {
	var tx *bolt.Tx
	err := recoverDamage(func() (err error) {
		if tx, err = f.open.db.Begin(write); err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		data, err := dataOf(tx)
		if err == nil {
			err = fn(data)
		}
		if err != nil || !write {
			return err
		}
		id := uint64(tx.ID())
		if err = tx.Commit(); err == nil {
			f.checked.commit = id
			f.checked.info, _ = f.open.handle.Stat() // without it, the file is checked again
		}
		return err
	})
	if err != nil {
		if tx == nil {
			f.open.db = nil // a panic in Begin leaves locks held that Close would wait for
		}
		_ = f.release()
	}
	return err
}

// recoverDamage turns bbolt's panics into errors, and so too the faults of reading a
// mapped file that has been cut short.
func recoverDamage(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = errDamaged("a page cannot be read")
		}
	}()
	return fn()
}

// createFile puts a whole empty store in place, so a crash leaves no half of one.
func createFile(path string) error {
	draft := filepath.Join(path+".locks", "draft")
	if err := os.Remove(draft); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	db, err := bolt.Open(draft, 0o600, &bolt.Options{Timeout: time.Nanosecond, PageSize: 4096})
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(writeFormat), db.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync() // not every system can sync a folder
		_ = folder.Close()
	}
	return nil
}

func (f *File) release() (err error) {
	o := f.open
	if o == nil {
		return nil
	}
	f.open = nil
	o.expiry.Stop()
	if o.db != nil {
		err = o.db.Close()
	} else if o.handle != nil {
		closeAbandoned(o.handle)
	}
	_ = o.lock.Unlock()
	return withoutPath(err)
}

func (f *File) expire() {
	f.mutex.LockBlocking()
	defer f.mutex.Unlock()
	_ = f.release() // every commit is on the disk already
}

// releaseIfIdle spares another process the rest of the lease.
func (f *File) releaseIfIdle() {
	if f.mutex.TryLock() {
		defer f.mutex.Unlock()
		_ = f.release()
	}
}

// Close waits for a read or a commit in progress, and fails all later ones.
func (f *File) Close() error {
	f.closed.Store(true)
	f.mutex.LockBlocking()
	defer f.mutex.Unlock()
	return f.release()
}
