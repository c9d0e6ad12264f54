package rule

import (
	"io/fs"
	"os"

	"github.com/wasmtool/wasmtool/internal/hostpath"
)

// PathIndex answers [Holds] for many paths at once. It follows each path only once,
// so checking every grant of a large config against every file takes linear time.
type PathIndex struct {
	// onTheWay lists the files and directories that some path reaches or passes.
	onTheWay map[fileID][]waypoint
}

// waypoint is a file, with the position of the first path that led there.
type waypoint struct {
	info fs.FileInfo
	path int
}

// NewPathIndex follows the paths as they are now. It ignores empty ones.
func NewPathIndex(paths ...string) PathIndex {
	x := PathIndex{onTheWay: map[fileID][]waypoint{}}
	seen := map[string]bool{}
	visit := func(name string, path int) {
		if seen[name] {
			return
		}
		seen[name] = true
		if info, err := os.Stat(name); err == nil {
			x.onTheWay[idOf(info)] = append(x.onTheWay[idOf(info)], waypoint{info, path})
		}
	}
	for n, path := range paths {
		if path == "" {
			continue
		}
		steps, end := hostpath.Follow(absolute(path))
		for _, step := range steps {
			if step.Name != "." && step.Name != ".." {
				visit(step.Folder, n)
			}
		}
		visit(end, n)
	}
	return x
}

// FirstIn returns the position of the first path that folder holds.
func (x PathIndex) FirstIn(folder string) (position int, found bool) {
	if target, err := os.Stat(folder); err == nil {
		for _, w := range x.onTheWay[idOf(target)] {
			if os.SameFile(w.info, target) {
				return w.path, true
			}
		}
	}
	return 0, false
}
