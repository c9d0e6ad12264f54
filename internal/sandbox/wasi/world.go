// Package wasi is the system that guests see, written once for every engine and
// for guests that are not trusted.
//
// A [World] is what one tool was granted: arguments, environment variables and
// files. A [Process] is one instance's view of it, chiefly its file descriptors.
// Its exported methods hold the guards, and have two bindings. That of preview 1 is
// here: the runtime binds each import to the [Function] that [Lookup] returns. That
// of WASI 0.2 is package wasip2.
//
// The guest sees one tree of files, made of the mounts and the virtual directories
// that lead to them. Paths are resolved in that tree, a name at a time, which
// decides what is allowed; the work is then done through the mount's fileSystem.
// For a directory of the host that is an os.Root, which holds the work inside even
// if another program changes the directory meanwhile. For /tmp it is in memory.
//
// Every function checks its pointers before it acts, and pays through
// Guest.Charge before it works, so that no number a guest picks decides how
// long the host runs or how much it allocates.
package wasi

import (
	"errors"
	"fmt"
	"strings"
	"sync"
)

// Mount grants a directory or a single file.
type Mount struct {
	Path  string // on the host
	As    string // where the guest sees it
	Write bool
}

// Config is what a tool is granted.
type Config struct {
	Args   []string // the program's name first
	Env    []string // each KEY=VALUE
	Mounts []Mount
	// Tmp gives each call an empty [TmpDir] of its own.
	Tmp bool
	// MaxOpenFiles caps the files and directories that an instance holds open.
	MaxOpenFiles int
	// MaxWriteBytes caps what one call writes to files.
	MaxWriteBytes int64
}

// World is one tool's grants, with its mounts held open. The tool owns it, and all
// of its instances share it. Its fields do not change after [Open], and it is safe
// for concurrent use.
type World struct {
	args, env   *stringList
	descriptors []descriptor // those of a new process
	mounts      []*mount
	tree        map[string]*node // by guest path

	maxOpenFiles  int
	maxWriteBytes int64

	// changes makes checking a path and changing it one step for all of the
	// tool's instances, so that none can swap a directory under another.
	changes sync.Mutex
	// sharesWrites is set if a mount of the host is writable. Otherwise no lock is needed.
	sharesWrites bool
}

// Open checks a Config and opens its mounts. Its errors name host paths: they
// are for the operator, not for a guest or a caller.
func Open(config Config) (*World, error) {
	for _, variable := range config.Env {
		if name, _, _ := strings.Cut(variable, "="); strings.ContainsRune(variable, 0) {
			return nil, fmt.Errorf("the variable %q holds a NUL byte, which WASI cannot pass", name)
		}
	}
	if strings.ContainsRune(strings.Join(config.Args, ""), 0) {
		return nil, errors.New("an argument holds a NUL byte, which WASI cannot pass")
	}
	w := &World{
		args:          new(stringList).with(config.Args),
		env:           new(stringList).with(config.Env),
		descriptors:   []descriptor{{kind: kindStdin}, {kind: kindStdout}, {kind: kindStderr}},
		tree:          map[string]*node{"/": {}},
		maxOpenFiles:  config.MaxOpenFiles,
		maxWriteBytes: config.MaxWriteBytes,
	}
	for _, grant := range config.Mounts {
		if err := w.addMount(grant); err != nil {
			return nil, errors.Join(fmt.Errorf("cannot grant %s: %w", grant.Path, err), w.Close())
		}
	}
	w.protectReadOnly()
	w.pinGrants()
	if config.Tmp {
		if err := w.place(&mount{as: TmpDir, name: ".", write: true}); err != nil {
			return nil, errors.Join(fmt.Errorf("cannot grant tmp: %w", err), w.Close())
		}
	}
	w.addPreopens()
	return w, nil
}

// Close releases the mounts. Close the world's processes first.
func (w *World) Close() error {
	var failures []error
	for _, m := range w.mounts {
		if !m.isTmp() {
			failures = append(failures, releaseRoot(m.root))
		}
	}
	w.mounts = nil
	return errors.Join(failures...)
}
