package kv

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/wasmtool/wasmtool/abi"
)

const (
	maxWait   = 30 * time.Second
	firstPoll = 100 * time.Microsecond
	maxPoll   = 4 * time.Millisecond
)

// wait is how long a call may be held up, and what to say when that is over.
type wait struct {
	ctx    context.Context
	until  time.Time
	reason string
}

// waitWithin gives up a little before the deadline, so that the caller hears
// busy, which invites another try, and not timeout.
func waitWithin(ctx context.Context, reason string) wait {
	longest := maxWait
	if deadline, ok := ctx.Deadline(); ok {
		longest = min(longest, time.Until(deadline)/10*9)
	}
	return wait{ctx: ctx, until: time.Now().Add(longest), reason: reason}
}

func (w wait) failure() error {
	if errors.Is(w.ctx.Err(), context.Canceled) {
		return abi.Errorf(abi.Canceled, "the call was canceled while it waited for the key-value store: %w", w.ctx.Err())
	}
	return abi.Errorf(abi.Busy, "%s; try again", w.reason)
}

// poll tries until it is told done. A blocking file lock could not be given up.
func (w wait) poll(try func() (done bool, err error)) error {
	for pause := firstPoll; ; pause = min(2*pause, maxPoll) {
		if done, err := try(); done || err != nil {
			return err
		}
		if w.ctx.Err() != nil || time.Now().After(w.until) {
			return w.failure()
		}
		time.Sleep(pause)
	}
}

// mutex is a lock within the process that, unlike a sync.Mutex, can be waited
// for with a deadline. Its waiters are served in order.
type mutex chan struct{}

func newMutex() mutex { return make(mutex, 1) }

func (m mutex) tryLock() bool {
	select {
	case m <- struct{}{}:
		return true
	default:
		return false
	}
}

func (m mutex) lock(w wait) error {
	if m.tryLock() {
		return nil
	}
	timer := time.NewTimer(time.Until(w.until))
	defer timer.Stop()
	select {
	case m <- struct{}{}:
		return nil
	case <-timer.C:
	case <-w.ctx.Done():
	}
	return w.failure()
}

func (m mutex) lockBlocking() { m <- struct{}{} }
func (m mutex) unlock()       { <-m }

// lockNamed takes a lock between processes on the store at path. The system frees
// it if its holder dies. The process that is next holds a second lock while it
// waits, so a busy one cannot keep cutting in.
//
// Different releases may share a store, so the lock files' names must not change.
func lockNamed(w wait, path, name string) (*flock.Flock, error) {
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

func lockFile(w wait, path string) (*flock.Flock, error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDWR|os.O_CREATE)) // NFS locks only what is open for writing
	err := w.poll(lock.TryLock)
	if errors.Is(err, os.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = w.poll(lock.TryLock)
		}
	}
	return lock, err
}
