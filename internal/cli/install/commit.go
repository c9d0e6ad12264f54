package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/wasmtool/wasmtool/internal/atomicfile"
	"github.com/wasmtool/wasmtool/internal/config/lockfile"
	"github.com/wasmtool/wasmtool/internal/config/modulestore"
)

// guardWait is how long another process may take to write the same files.
const guardWait = 30 * time.Second

// Add writes a new tool to the store, the lock and the config.
func (p *Project) Add(ctx context.Context, c *Candidate) error {
	if err := os.MkdirAll(filepath.Dir(p.ConfigFile), 0o777); err != nil {
		return err
	}
	return p.exclusively(ctx, func(now *Project) error {
		content, err := now.withEntry(c)
		if err != nil {
			return err
		}
		undo, err := now.writeLock([]*Candidate{c})
		if err != nil {
			return err
		}
		if err := atomicfile.Write(p.ConfigFile, content); err != nil {
			return errors.Join(fmt.Errorf("the config cannot be written: %w", err), undo())
		}
		return nil
	})
}

// Accept writes candidates to the store and the lock, and takes the dropped tools out
// of the lock. It fails if another process has changed one of them since p was read,
// because the user was then shown a difference that no longer holds.
func (p *Project) Accept(ctx context.Context, candidates []*Candidate, dropped []string) error {
	return p.exclusively(ctx, func(now *Project) error {
		for _, c := range candidates {
			tool := now.Config.Tools[c.Name]
			if tool.Source != c.tool.Source || tool.Signer != c.tool.Signer || !reflect.DeepEqual(now.Lock[c.Name], p.Lock[c.Name]) {
				return fmt.Errorf("the tool %q was changed meanwhile, so nothing was written; run wasmtool update again", c.Name)
			}
		}
		for _, name := range dropped {
			delete(now.Lock, name)
		}
		_, err := now.writeLock(candidates)
		return err
	})
}

// exclusively gives write the files as they are now, while no other wasmtool writes them.
func (p *Project) exclusively(ctx context.Context, write func(now *Project) error) error {
	// The files are replaced by renaming, so what is locked is their directory.
	guard := flock.New(filepath.Dir(p.ConfigFile), flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" { // which cannot lock one
		guard = flock.New(filepath.Join(filepath.Dir(p.ConfigFile), ".wasmtool.guard"))
	}
	ctx, cancel := context.WithTimeout(ctx, guardWait)
	defer cancel()
	if _, err := guard.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return fmt.Errorf("nothing was written, since the folder of %s could not be locked against other writers: %w", p.ConfigFile, err)
	}
	defer func() { _ = guard.Unlock() }()
	atomicfile.Tidy(p.ConfigFile)
	atomicfile.Tidy(lockfile.Path(p.ConfigFile))
	now, err := Open(p.ConfigFile, p.content == nil)
	if err != nil {
		return err
	}
	return write(now)
}

// writeLock stores and locks the candidates. It returns what puts the old lock back.
func (p *Project) writeLock(candidates []*Candidate) (undo func() error, err error) {
	for _, c := range candidates {
		p.Lock[c.Name] = c.Entry
	}
	content, err := p.Lock.Encode()
	if err != nil {
		return nil, err
	}
	store, err := modulestore.Default()
	if err != nil {
		return nil, err
	}
	for _, c := range candidates {
		if err := store.Put(c.Entry.SHA256, c.tool.Source.String(), c.binary); err != nil {
			return nil, err
		}
	}
	path := lockfile.Path(p.ConfigFile)
	old, err := os.ReadFile(path)
	undo = func() error { return atomicfile.Write(path, old) }
	if errors.Is(err, fs.ErrNotExist) {
		undo = func() error { return os.Remove(path) }
	}
	if err := atomicfile.Write(path, content); err != nil {
		return nil, fmt.Errorf("the lock cannot be written: %w", err)
	}
	return undo, nil
}
