package runtime

import (
	"context"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/memory"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
)

// maxKeptGrowth is the growth past which an instance is cheaper to replace than
// to clear, and too large to keep idle.
const maxKeptGrowth = 16 << 20

// snapshot is the state in which every call of one tool begins. Tables and
// segments are not in it: an instance that changes them is thrown away.
type snapshot struct {
	image   memory.Image
	globals [][]uint64 // by group
	system  wasi.State
	session any
	started bool
	extra   int64

	users int // instances, and the tool while it is installed; under the pool's lock
}

func (s *snapshot) size() int64 { return int64(s.image.Size()) + s.extra }

// capture makes the instance's state the snapshot that it is reset to.
func (i *instance) capture(ctx context.Context) error {
	s := &snapshot{system: i.process.Save(), started: i.started, extra: i.extra, users: 1}
	if i.started {
		s.session = i.session.Save()
	}
	for _, group := range i.program.Globals {
		words := make([]uint64, group.Words)
		if err := i.engine.Call(group.Save, words); err != nil {
			return abi.Errorf(abi.Internal, "saving the globals: %w", err)
		}
		s.globals = append(s.globals, words)
	}
	t := i.tool
	if err := t.runtime.pool.admitSnapshot(ctx, &t.pooled, int64(len(i.Memory()))+s.extra); err != nil {
		return err
	}
	s.image, i.snapshot = memory.Capture(i.Memory(), t.runtime.portable), s
	return i.attach()
}

// attach fills the instance's memory from its snapshot.
func (i *instance) attach() (err error) {
	if i.resetter, err = i.snapshot.image.Attach(i.Memory()); err != nil {
		return abi.Errorf(abi.Internal, "mapping the snapshot: %w", err)
	}
	return nil
}

// clone makes an instance from a snapshot, and takes over the caller's use of it.
func (t *Tool) clone(ctx context.Context, from *snapshot) (*instance, error) {
	i, err := t.newInstance(ctx, t.world, int64(from.image.Size()))
	if err != nil {
		t.runtime.pool.releaseSnapshot(&t.pooled, from)
		return nil, err
	}
	i.snapshot = from
	if err = i.attach(); err == nil {
		err = i.restore()
	}
	if err != nil {
		t.runtime.pool.discard(i)
		return nil, err
	}
	return i, nil
}

// reset puts the instance back to its snapshot, or reports that it cannot be reused.
func (i *instance) reset() bool {
	size, grown := i.snapshot.image.Size(), i.Memory()
	if i.tainted || i.reserved-i.program.Overhead > i.snapshot.size()+maxKeptGrowth {
		return false
	}
	if len(grown) > size {
		if !i.engine.Resize(size) {
			return false
		}
		memory.Zero(grown[size:])
	}
	i.resetter.Reset()
	return i.restore() == nil
}

// sharedBytes is how much of the memory is still the snapshot's own pages.
func (i *instance) sharedBytes() int64 { return int64(i.resetter.Shared()) }

// unpin lets the call's goroutine leave its thread, before it waits, yields or runs
// the embedder's code: Go ends the process if that uses iter.Pull on a locked thread.
func (i *instance) unpin() {
	if i.resetter != nil {
		i.resetter.Unpin()
	}
}

// restore sets all but the memory from the snapshot.
func (i *instance) restore() error {
	s := i.snapshot
	i.process.Restore(s.system)
	i.session.Restore(s.session)
	i.started, i.extra = s.started, s.extra // last, since a session gives back what it drops
	for n, group := range i.program.Globals {
		i.words = append(i.words[:0], s.globals[n]...)
		if err := i.engine.Call(group.Restore, i.words); err != nil {
			return abi.Errorf(abi.Internal, "restoring the globals: %w", err)
		}
	}
	return nil
}
