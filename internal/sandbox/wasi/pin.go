package wasi

import (
	"path/filepath"

	"github.com/wasmtool/wasmtool/internal/hostpath"
)

// pinGrants keeps a guest from changing where one of its grants leads. It could
// otherwise put in the way a folder that holds a link, for the next opening to follow.
func (w *World) pinGrants() {
	for _, outer := range w.mounts {
		for _, inner := range w.mounts {
			for _, passed := range inner.way {
				if name, inside := outer.nameOf(passed); inside && outer.write {
					outer.pinned = append(outer.pinned, name)
				}
			}
		}
	}
}

// wayTo lists the folders and links that the system passes to find a path, and
// the end. Each is absolute, and has no link before its last name.
func wayTo(hostPath string) (way []string) {
	absolute, _ := filepath.Abs(hostPath) // inspect has succeeded
	steps, _ := hostpath.Follow(absolute)
	for _, step := range steps {
		way = append(way, filepath.Join(step.Folder, step.Name))
	}
	return way
}
