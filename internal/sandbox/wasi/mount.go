package wasi

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// mount is a [Mount] that has been opened. Its World owns it, and releases its root.
type mount struct {
	as       string
	hostPath string // absolute and free of links
	write    bool
	// root is the directory, or the one that holds a single file. Opening that
	// file by name each time shows it anew after the host has replaced it.
	// It is nil for /tmp, which each call has to itself.
	root *os.Root
	name string // in root: "." for a directory
	// protected lists the read-only grants that lie inside this writable
	// directory on the host, relative to it.
	protected []string
	// traversed lists the host paths that were passed to find this grant.
	// pinned lists the paths inside this writable directory, relative to it, that
	// any grant traverses. The guest may not move or remove them.
	traversed, pinned []string
}

func (m *mount) isFile() bool { return m.name != "." }

// isTmp is false for a nil mount, as a virtual directory has.
func (m *mount) isTmp() bool { return m != nil && m.root == nil }

// node is a path in the guest's tree that is a mount or leads to one.
type node struct {
	mount    *mount
	children []string
}

func (w *World) addMount(grant Mount) error {
	m, err := openMount(grant)
	if err != nil {
		return err
	}
	w.sharesWrites = w.sharesWrites || m.write
	return w.place(m)
}

// place puts a mount in the guest's tree.
func (w *World) place(m *mount) error {
	w.mounts = append(w.mounts, m)
	for _, other := range w.mounts[:len(w.mounts)-1] {
		switch {
		case other.as == m.as:
			return fmt.Errorf("another grant already has the guest path %s; give each its own", m.as)
		case other.isFile() && within(m.as, other.as), m.isFile() && within(other.as, m.as):
			return fmt.Errorf("the guest paths %s and %s put one grant inside a file; give each its own", other.as, m.as)
		}
	}
	w.node(m.as).mount = m
	return nil
}

// node finds the node of a guest path, making it and its parents if need be.
func (w *World) node(guestPath string) *node {
	if w.tree[guestPath] == nil {
		w.tree[guestPath] = &node{}
		parent := w.node(path.Dir(guestPath))
		parent.children = append(parent.children, path.Base(guestPath))
	}
	return w.tree[guestPath]
}

func openMount(grant Mount) (*mount, error) {
	if grant.Path == "" || grant.As == "" {
		return nil, errors.New("a grant needs a host path and a guest path, as in fs=data:/data")
	}
	hostPath, info, err := inspect(grant.Path)
	if err != nil {
		return nil, withoutPath(err)
	}
	m := &mount{as: path.Join("/", grant.As), hostPath: hostPath, write: grant.Write, name: "."}
	m.traversed = append(traversedPaths(grant.Path), traversedPaths(hostPath)...) // on Windows, only hostPath has the long names
	dir := hostPath
	switch {
	case info.Mode().IsRegular():
		dir, m.name = filepath.Split(hostPath)
		if m.as == "/" || strings.HasSuffix(grant.As, "/") {
			m.as = path.Join(m.as, filepath.Base(grant.Path))
		}
	case !info.IsDir():
		return nil, errors.New("only a regular file or a folder can be granted")
	}
	names := strings.Split(m.as[1:], "/")
	if m.as != "/" && (len(names) > maxDepth || slices.ContainsFunc(names, func(n string) bool { return checkName(n) != nil })) {
		return nil, fmt.Errorf("%q cannot be a guest path; use a short plain one, such as /data", grant.As)
	}
	// The final dot makes the system refuse a FIFO swapped in, rather than wait on it.
	m.root, err = acquireRoot(strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator) + ".")
	return m, withoutPath(err)
}

func inspect(hostPath string) (string, fs.FileInfo, error) {
	absolute, err := filepath.Abs(hostPath)
	if err != nil {
		return "", nil, err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return "", nil, err
	}
	info, err := os.Stat(resolved)
	return resolved, info, err
}

// withoutPath keeps a message from naming its path twice.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// protectReadOnly keeps a read-only grant unchanged even where a writable
// grant around it gives the guest a second way there.
func (w *World) protectReadOnly() {
	for _, outer := range w.mounts {
		for _, inner := range w.mounts {
			if !outer.write || inner.write {
				continue
			}
			if name, inside := outer.nameOf(inner.hostPath); inside {
				outer.protected = append(outer.protected, name)
			}
		}
	}
}

// nameOf gives the folded name of a host path that lies below the mount.
func (m *mount) nameOf(hostPath string) (string, bool) {
	name, err := filepath.Rel(m.hostPath, hostPath)
	return foldCase(filepath.ToSlash(name)), err == nil && name != "." && filepath.IsLocal(name)
}

// foldCase errs on the safe side for file systems that ignore letter case.
func foldCase(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// addPreopens announces each mount's directory, in the order granted, and then
// the top of the tree. Go takes the first for its working directory.
func (w *World) addPreopens() {
	add := func(dir string) {
		if !slices.ContainsFunc(w.descriptors, func(d descriptor) bool { return d.path == dir }) {
			w.descriptors = append(w.descriptors, descriptor{kind: kindDir, path: dir, preopen: w.preopenName(dir)})
		}
	}
	for _, m := range w.mounts {
		if m.isFile() {
			add(path.Dir(m.as))
		} else {
			add(m.as)
		}
	}
	if len(w.mounts) > 0 {
		add("/")
	}
}

// preopenName ends in a slash where Go, which matches names as plain
// prefixes, would look for a grant of /data.json inside /data.
func (w *World) preopenName(dir string) string {
	for _, m := range w.mounts {
		if strings.HasPrefix(m.as, dir) && !within(m.as, dir) {
			return dir + "/"
		}
	}
	return dir
}

// within reports whether the clean path name is directory or lies below it.
func within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}
