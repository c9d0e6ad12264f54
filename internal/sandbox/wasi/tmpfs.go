package wasi

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// TmpDir is where a guest that was granted it sees a call's private directory.
const TmpDir = "/tmp"

// tmpFS is one call's /tmp. It lives in the host's memory, so nothing of it is left
// even if the process is killed, and it counts against the guest's memory limit.
// It has no links. Its Process owns it.
type tmpFS struct {
	guest  Guest
	root   *tmpNode
	inodes uint64
	held   int64 // the bytes counted against the guest
}

// tmpNode is a file or a directory of a tmpFS.
type tmpNode struct {
	name     string
	inode    uint64
	isDir    bool
	modified time.Time
	children []*tmpNode // sorted by name

	size   int64
	blocks []*[blockSize]byte // nil for a hole
	// users counts its name and its open files. Its memory is free when they are gone.
	users int
}

func newTmpFS(guest Guest) *tmpFS {
	return &tmpFS{guest: guest, inodes: 1, root: &tmpNode{inode: 1, isDir: true, modified: time.Now(), users: 1}}
}

// hold counts more bytes against the guest's memory limit.
func (t *tmpFS) hold(bytes int64) error {
	switch fits, err := t.guest.Hold(bytes); {
	case err != nil:
		return endOfCall{err}
	case !fits:
		return errNoSpace
	}
	t.held += bytes
	return nil
}

func (t *tmpFS) free(bytes int64) {
	_, _ = t.guest.Hold(-bytes) // less always fits
	t.held -= bytes
}

func (t *tmpFS) release(n *tmpNode) {
	if n.users--; n.users == 0 {
		t.free(entrySize + int64(len(n.blocks))*blockSize)
	}
}

func (n *tmpNode) search(name string) (position int, found bool) {
	return slices.BinarySearchFunc(n.children, name, func(child *tmpNode, name string) int { return strings.Compare(child.name, name) })
}

func (n *tmpNode) attach(child *tmpNode, name string) {
	position, _ := n.search(name)
	child.name, n.children, n.modified = name, slices.Insert(n.children, position, child), time.Now()
}

func (n *tmpNode) detach(child *tmpNode) {
	position, _ := n.search(child.name)
	n.children, n.modified = slices.Delete(n.children, position, position+1), time.Now()
}

// find returns a node and its directory. If only the last name is missing, the
// directory comes with the error.
func (t *tmpFS) find(name string) (dir, node *tmpNode, err error) {
	if node = t.root; name == "." {
		return nil, node, nil
	}
	for part := range strings.SplitSeq(name, "/") {
		if node == nil || !node.isDir {
			return nil, nil, errNoEntry
		}
		dir, node = node, nil
		if position, found := dir.search(part); found {
			node = dir.children[position]
		}
	}
	if node == nil {
		return dir, nil, errNoEntry
	}
	return dir, node, nil
}

func (t *tmpFS) create(name string, isDir bool) (*tmpNode, error) {
	dir, node, err := t.find(name)
	switch {
	case node != nil:
		return nil, errExists
	case dir == nil:
		return nil, err
	}
	if err := t.hold(entrySize); err != nil {
		return nil, err
	}
	t.inodes++
	node = &tmpNode{inode: t.inodes, isDir: isDir, modified: time.Now(), users: 1}
	dir.attach(node, strings.Clone(path.Base(name))) // not a part of the longer path
	return node, nil
}

func (t *tmpFS) Lstat(name string) (fs.FileInfo, error) {
	_, node, err := t.find(name)
	if err != nil {
		return nil, err
	}
	return tmpInfo{node}, nil
}

func (*tmpFS) Readlink(string) (string, error) { return "", errInvalid }

func (t *tmpFS) openFile(name string, flags int) (openFile, error) {
	_, node, err := t.find(name)
	if flags&os.O_CREATE != 0 {
		node, err = t.create(name, false)
	}
	if err != nil {
		return nil, err
	}
	node.users++
	return &tmpFile{fs: t, node: node}, nil
}

func (t *tmpFS) Mkdir(name string, _ fs.FileMode) error {
	_, err := t.create(name, true)
	return err
}

func (t *tmpFS) Remove(name string) error {
	dir, node, err := t.find(name)
	switch {
	case err != nil:
		return err
	case len(node.children) > 0:
		return errNotEmpty
	}
	dir.detach(node)
	t.release(node)
	return nil
}

func (t *tmpFS) Rename(from, to string) error {
	source, node, err := t.find(from)
	if err != nil {
		return err
	}
	target, replaced, err := t.find(to)
	if replaced != nil {
		err = t.Remove(to)
	} else if target != nil {
		err = nil
	}
	if err != nil {
		return err
	}
	source.detach(node)
	target.attach(node, strings.Clone(path.Base(to)))
	return nil
}

func (t *tmpFS) Chtimes(name string, _, changed time.Time) error {
	_, node, err := t.find(name)
	if err == nil && !changed.IsZero() {
		node.modified = changed
	}
	return err
}

// tmpInfo is the fs.FileInfo of a node, as it is now.
type tmpInfo struct{ node *tmpNode }

func (i tmpInfo) Name() string       { return i.node.name }
func (i tmpInfo) Size() int64        { return i.node.size }
func (i tmpInfo) ModTime() time.Time { return i.node.modified }
func (i tmpInfo) IsDir() bool        { return i.node.isDir }
func (tmpInfo) Sys() any             { return nil }

func (i tmpInfo) Mode() fs.FileMode {
	if i.node.isDir {
		return fs.ModeDir
	}
	return 0
}
