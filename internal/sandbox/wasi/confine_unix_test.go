//go:build unix

package wasi

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestNoWayOut(t *testing.T) {
	top := scratch(t, "secret=secret", "in/file=x", "in/sub/", "in/up->..", "in/out->../secret", "in/absolute->$TOP/secret",
		"in/chain->out", "in/dangling->../new", "in/sub/top->..", "in/sly->sub/top/../secret", "in/back->../in/file")
	before := picture(t, top, "")
	g := mounted(t, Mount{Path: top + "/in", As: "/data", Write: true})
	for _, name := range []string{"..", "../secret", "sub/../../secret", "/secret", "up/secret", "out", "absolute", "chain", "dangling", "sly", "sub/top/../secret", "back"} {
		g.process.Begin(nil, true)
		g.refused(g.tryOpen(name, 0, rightRead), errPermission, "leads out")
		g.refused(g.tryOpen(name, openCreate|openTruncate, rightWrite), errPermission, "leads out")
		g.refused(g.stat(name), errPermission, "leads out")
		g.refused(g.touch(name), errPermission, "leads out")
		g.refused(g.onPath("path_create_directory", name+"/new"), errPermission, "leads out")
		g.refused(g.rename("file", name+"/new"), errPermission, "leads out")
	}
	for _, name := range []string{"out", "absolute"} {
		g.refused(g.call("path_readlink", firstPreopen, pathAt, g.put(pathAt, name), dataAt, 1000, resultAt), errPermission, "leads out")
	}
	equal(t, "host path in the guest", strings.Contains(string(g.memory), top), false)
	equal(t, "the folder", picture(t, top, ""), before)
}

func TestLinksInsideWork(t *testing.T) {
	top := scratch(t, "a/file=text", "b/link->../a/file", "folder->a", "loop->loop", "dangling->a/new")
	g := mounted(t, Mount{Path: top, As: "/data", Write: true})
	equal(t, "through links", g.readFile("b/link")+g.readFile("folder/file"), "texttext")
	equal(t, "readlink", g.call("path_readlink", firstPreopen, pathAt, g.put(pathAt, "b/link"), dataAt, 100, resultAt), 0)
	equal(t, "target", string(g.memory[dataAt:][:g.result()]), "../a/file")
	equal(t, "not following", g.call("path_open", firstPreopen, 0, pathAt, g.put(pathAt, "b/link"), 0, rightRead, 0, 0, resultAt), errLoop)
	equal(t, "loop", g.stat("loop"), errLoop)
	equal(t, "exclusive", g.tryOpen("dangling", openCreate|openExclusive, rightWrite), errExists)
	equal(t, "unlink", g.onPath("path_unlink_file", "b/link"), 0)
	equal(t, "the target stays", content(t, top, "a/file"), "text")
}

func TestLinksCannotBeMadeOrMoved(t *testing.T) {
	top := scratch(t, "file=x", "a/b/link->../../file", "a/sly/dot->.", "a/sly/link->dot/../file", "a/whole/bin/link->../lib", "a/whole/lib=y", "far/link->/etc")
	g := mounted(t, Mount{Path: top, As: "/data", Write: true})
	from, to := g.put(pathAt, "file"), g.put(path2At, "new")
	g.refused(g.call("path_symlink", pathAt, from, firstPreopen, path2At, to), errPermission, "make a link")
	g.refused(g.call("path_link", firstPreopen, 0, pathAt, from, firstPreopen, path2At, to), errPermission, "make a link")
	g.refused(g.rename("a/b/link", "link"), errPermission, "symbolic link /data/a/b/link")
	g.refused(g.rename("a/b", "b"), errPermission, "symbolic link /data/a/b/link")
	g.refused(g.rename("a/sly", "sly"), errPermission, "symbolic link /data/a/sly/link")
	g.refused(g.rename("a/b", "a/c"), errPermission, "symbolic link /data/a/b/link")
	g.refused(g.rename("far", "near"), errPermission, "symbolic link /data/far/link")
	equal(t, "links that stay inside", g.rename("a/whole", "whole"), 0)
}

func TestHardLinkedFileIsNotChanged(t *testing.T) {
	top := scratch(t, "outside=kept", "in/new=new")
	must(t, os.Link(top+"/outside", top+"/in/twin"))
	g := mounted(t, Mount{Path: top + "/in", As: "/data", Write: true})
	g.refused(g.tryOpen("twin", 0, rightWrite), errPermission, "hard links")
	g.refused(g.tryOpen("twin", openTruncate, rightRead), errPermission, "hard links")
	g.refused(g.touch("twin"), errPermission, "hard links")
	equal(t, "replacing it", g.rename("new", "twin"), 0)
	equal(t, "outside", content(t, top, "outside"), "kept")
}

// refuseEveryChange tries each kind of change in directory, which holds "file" and "empty".
func (g *fakeGuest) refuseEveryChange(dir string) {
	g.t.Helper()
	file, fresh := dir+"/file", dir+"/new"
	g.refused(g.tryOpen(fresh, openCreate, rightRead), errReadOnly, ":rw")
	g.refused(g.tryOpen(file, openTruncate, rightRead), errReadOnly, ":rw")
	g.refused(g.tryOpen(file, 0, rightWrite), errReadOnly, ":rw")
	g.refused(g.touch(file), errReadOnly, ":rw")
	g.refused(g.touch(dir), errReadOnly, ":rw")
	g.refused(g.onPath("path_unlink_file", file), errReadOnly, ":rw")
	g.refused(g.onPath("path_create_directory", fresh), errReadOnly, ":rw")
	g.refused(g.onPath("path_remove_directory", dir+"/empty"), errReadOnly, ":rw")
	g.refused(g.rename(file, "taken"), errReadOnly, ":rw")
	g.refused(g.rename("spare", file), errReadOnly, ":rw")
	fd := g.open(file, 0, rightsAll&^rightWrite)
	g.refused(g.call("fd_filestat_set_times", fd, 0, 0, 1<<3), errReadOnly, ":rw")
	equal(g.t, "append mode", g.call("fd_fdstat_set_flags", fd, flagAppend), 0)
	equal(g.t, "changing an open file",
		[...]errno{g.write(fd, "x"), g.writeAt(fd, "x", 0), g.call("fd_filestat_set_size", fd, 0), g.call("fd_allocate", fd, 0, 99)},
		[...]errno{errBadFile, errBadFile, errBadFile, errBadFile})
}

func TestReadOnlyRefusesEveryChange(t *testing.T) {
	top := scratch(t, "file=x", "empty/", "spare=y")
	before := picture(t, top, "")
	mounted(t, Mount{Path: top, As: "/data"}).refuseEveryChange(".")
	equal(t, "the folder", picture(t, top, ""), before)
}

func TestReadOnlyInsideWritable(t *testing.T) {
	top := scratch(t, "a/locked/file=x", "a/locked/empty/", "spare=y", "link->a/locked")
	before := picture(t, top, "")
	for _, as := range []string{"/data/a/locked", "/elsewhere"} {
		g := mounted(t, Mount{Path: top, As: "/data", Write: true}, Mount{Path: top + "/a/locked", As: as})
		g.refuseEveryChange("a/locked")
		g.refuseEveryChange("link")
		g.refused(g.rename("a", "b"), errBusy, "holds one")
	}
	equal(t, "the folder", picture(t, top, ""), before)
}

// With c in the place of a, the inner grant would be the outside at its next opening.
func TestTheWayToAnotherGrantCannotBeMoved(t *testing.T) {
	top := scratch(t, "in/a/b/", "in/c/", "in/free/", "in/link->free/../a", "in/spare=x", "outside/")
	must(t, os.Symlink(top+"/outside", top+"/in/c/b"))
	for inner, traversed := range map[string][]string{"a/b": {"a", "a/b"}, "link/b": {"link", "free", "a", "a/b"}} {
		for _, write := range []bool{true, false} {
			g := mounted(t, Mount{Path: top + "/in", As: "/data", Write: true}, Mount{Path: top + "/in/" + inner, As: "/other", Write: write})
			for _, name := range traversed {
				if name == "a/b" && !write {
					continue // read-only
				}
				g.refused(g.rename(name, "z"), errBusy, "holds one")
				g.refused(g.rename("c", name), errBusy, "holds one")
			}
			equal(t, "another rename", g.rename("spare", "a/spare")+g.rename("a/spare", "spare"), 0)
		}
	}
}

func TestFIFOIsRefused(t *testing.T) {
	top := scratch(t, "file=x", "link->pipe")
	must(t, syscall.Mkfifo(top+"/pipe", 0o644))
	g := mounted(t, Mount{Path: top, As: "/data", Write: true})
	g.refused(g.tryOpen("pipe", 0, rightRead), errPermission, "not a regular file")
	g.refused(g.tryOpen("link", openCreate, rightWrite), errPermission, "not a regular file")
	equal(t, "listed", strings.Contains(fmt.Sprint(g.list(firstPreopen, 4096)), "pipe"), false)
	if _, err := Open(Config{Mounts: []Mount{{Path: top + "/pipe", As: "/pipe"}}}); err == nil {
		t.Error("a FIFO was granted")
	}
}

// The swap lands exactly between resolving a path and opening it.
func TestSwapAfterResolving(t *testing.T) {
	for name, swap := range map[string]func(file string) error{
		"FIFO":            func(file string) error { return syscall.Mkfifo(file, 0o644) },
		"link to sibling": func(file string) error { return os.Symlink("sibling", file) },
		"link out":        func(file string) error { return os.Symlink("../secret", file) },
	} {
		top := scratch(t, "in/file=x", "in/sibling=kept", "secret=kept")
		g := mounted(t, Mount{Path: top + "/in/file", As: "/file", Write: true})
		at, err := g.process.resolve("/", "file", resolveMode{follow: true})
		must(t, err)
		must(t, os.Remove(top+"/in/file"))
		must(t, swap(top+"/in/file"))
		for _, o := range []OpenRequest{{Read: true}, {Write: true, Truncate: true}} {
			d, _ := g.process.open(at, o)
			equal(t, name, d.kind, kindClosed)
		}
		g.refused(g.tryOpen("file", 0, rightRead), errPermission, "not a regular file")
		equal(t, name, content(t, top, "in/sibling")+content(t, top, "secret"), "keptkept")
	}
}

func TestInstancesShareAWorld(t *testing.T) {
	top := scratch(t)
	world := mounted(t, Mount{Path: top, As: "/data", Write: true}).process.world
	var group sync.WaitGroup
	for range 4 {
		g := join(t, world)
		group.Go(func() {
			for range 25 {
				code := g.call("path_open", firstPreopen, 0, pathAt, g.put(pathAt, "log"), openCreate, rightWrite, 0, flagAppend, resultAt)
				if code != 0 || g.write(g.result(), "x") != 0 {
					t.Errorf("appending failed; open gave %v", code)
				}
				g.process.Restore(State{})
			}
		})
	}
	group.Wait()
	equal(t, "bytes appended", len(content(t, top, "log")), 100)
}
