package wasi

import (
	"io/fs"
	"os"
	"slices"
	"sync"
)

// openRoots holds the granted directories of the whole process by host path, so that
// any number of tools with the same grant take one descriptor. A path has several
// if the host has replaced the directory since the first was opened.
var openRoots = struct {
	sync.Mutex
	byPath map[string][]*sharedRoot
}{byPath: map[string][]*sharedRoot{}}

type sharedRoot struct {
	root  *os.Root
	info  fs.FileInfo
	users int
}

// acquireRoot opens the directory that is at path now. Call releaseRoot, not Close.
func acquireRoot(path string) (*os.Root, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	info, err := root.Stat(".")
	if err != nil {
		_ = root.Close()
		return nil, err
	}
	openRoots.Lock()
	defer openRoots.Unlock()
	for _, shared := range openRoots.byPath[path] {
		if os.SameFile(shared.info, info) {
			shared.users++
			return shared.root, root.Close()
		}
	}
	openRoots.byPath[path] = append(openRoots.byPath[path], &sharedRoot{root: root, info: info, users: 1})
	return root, nil
}

func releaseRoot(root *os.Root) error {
	openRoots.Lock()
	defer openRoots.Unlock()
	path := root.Name()
	all := openRoots.byPath[path]
	n := slices.IndexFunc(all, func(shared *sharedRoot) bool { return shared.root == root })
	if all[n].users--; all[n].users > 0 {
		return nil
	}
	if openRoots.byPath[path] = slices.Delete(all, n, n+1); len(all) == 1 {
		delete(openRoots.byPath, path)
	}
	return root.Close()
}
