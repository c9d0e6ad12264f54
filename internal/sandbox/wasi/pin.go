package wasi

import (
	"path/filepath"

	"github.com/wasmtool/wasmtool/internal/hostpath"
)

// pinGrants keeps a guest from changing where one of its grants leads. It could
// otherwise move a directory that holds a link onto a grant's host path, and the
// next [Open] would follow that link.
func (w *World) pinGrants() {
	for _, outer := range w.mounts {
		for _, inner := range w.mounts {
			for _, passed := range inner.traversed {
				if name, inside := outer.nameOf(passed); inside && outer.write {
					outer.pinned = append(outer.pinned, name)
				}
			}
		}
	}
}

// traversedPaths lists the directories and links that the system passes to find a path, and
// the end. Each is absolute, and has no link before its last name.
func traversedPaths(hostPath string) (traversed []string) {
	absolute, _ := filepath.Abs(hostPath) // inspect has succeeded
	steps, _ := hostpath.Follow(absolute)
	for _, step := range steps {
		traversed = append(traversed, filepath.Join(step.Folder, step.Name))
	}
	return traversed
}
