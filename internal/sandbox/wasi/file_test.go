package wasi

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
)

func TestReadWriteSeek(t *testing.T) {
	top := scratch(t, "old=old text")
	g := mounted(t, Mount{Path: top, As: "/data", Write: true})
	fd := g.open("new", openCreate|openExclusive, rightRead|rightWrite)
	equal(t, "write", g.write(fd, "hello world"), 0)
	equal(t, "pwrite", g.writeAt(fd, "J", 0), 0)
	equal(t, "seek", g.call("fd_seek", fd, math.MaxUint64-4, io.SeekEnd, resultAt), 0)
	equal(t, "read", g.read(fd, 3), "wor")
	g.vector(0, dataAt, 2)
	g.vector(1, dataAt+2, 100)
	equal(t, "pread", g.call("fd_pread", fd, vectorAt, 2, 0, resultAt), 0)
	equal(t, "bytes", string(g.memory[dataAt:][:g.result()]), "Jello world")
	equal(t, "tell", g.call("fd_tell", fd, resultAt), 0)
	equal(t, "position", g.result(), 9)
	equal(t, "shrink", g.call("fd_filestat_set_size", fd, 5), 0)
	equal(t, "allocate less", g.call("fd_allocate", fd, 0, 2), 0)
	equal(t, "append mode", g.call("fd_fdstat_set_flags", fd, flagAppend), 0)
	equal(t, "append", g.write(fd, "!"), 0)
	equal(t, "sync", g.call("fd_sync", fd)|g.call("fd_sync", firstPreopen), 0)
	equal(t, "content", content(t, top, "new"), "Jello!")

	equal(t, "rename", g.rename("new", "newer"), 0)
	equal(t, "set times", g.call("fd_filestat_set_times", fd, 0, 7e9, 1<<2), 0)
	equal(t, "stat", g.stat("newer"), 0)
	equal(t, "size and time", [2]uint64{le.Uint64(g.memory[32:]), le.Uint64(g.memory[48:])}, [2]uint64{6, 7e9})
	equal(t, "truncate", g.tryOpen("old", openTruncate, rightWrite), 0)
	equal(t, "emptied", content(t, top, "old"), "")
}

func TestErrnosAreThoseOfPOSIX(t *testing.T) {
	g := mounted(t, Mount{Path: scratch(t, "file=x", "full/file=y", "empty/", "other/"), As: "/data", Write: true})
	for i, c := range []struct{ got, want errno }{
		{g.tryOpen("absent", 0, rightRead), errNoEntry},
		{g.tryOpen("absent/new", openCreate, rightWrite), errNoEntry},
		{g.tryOpen("absent/../file", 0, rightRead), errNoEntry},
		{g.tryOpen("", 0, rightRead), errNoEntry},
		{g.tryOpen("file", openCreate|openExclusive, rightWrite), errExists},
		{g.tryOpen("file", openDirectory, rightRead), errNotDir},
		{g.tryOpen("file/", 0, rightRead), errNotDir},
		{g.tryOpen("full", 0, rightWrite), errIsDir},
		{g.tryOpen("full//./../file", 0, rightRead), 0},
		{g.tryOpen("a\x00b", 0, rightRead), errInvalid},
		{g.tryOpen(strings.Repeat("n", maxName+1), 0, rightRead), errNameTooLong},
		{g.tryOpen(strings.Repeat("./", maxPath), 0, rightRead), errNameTooLong},
		{g.onPath("path_create_directory", "full"), errExists},
		{g.onPath("path_remove_directory", "full"), errNotEmpty},
		{g.onPath("path_remove_directory", "file"), errNotDir},
		{g.onPath("path_remove_directory", "."), errBusy},
		{g.onPath("path_unlink_file", "empty"), errIsDir},
		{g.rename("file", "empty"), errIsDir},
		{g.rename("empty", "file"), errNotDir},
		{g.rename("empty", "full"), errNotEmpty},
		{g.rename("full", "full/inside"), errInvalid},
		{g.rename("full", "full"), 0},
		{g.rename("full", "empty"), 0},
		{g.rename("empty", "other/moved"), 0},
		{g.onPath("path_unlink_file", "other/moved/file"), 0},
		{g.onPath("path_remove_directory", "other/moved/"), 0},
	} {
		if c.got != c.want {
			t.Errorf("case %d: got %v, want %v", i, c.got, c.want)
		}
	}
}

func TestListing(t *testing.T) {
	var names []string
	for i := range 10 * listBatch {
		names = append(names, fmt.Sprintf("file%04d", i))
	}
	g := mounted(t, Mount{Path: scratch(t, names...), As: "/data"})
	for _, size := range []uint64{40, 64, 100, 64 << 10} {
		if got := slices.Sorted(slices.Values(g.list(firstPreopen, size))); !slices.Equal(got, names) {
			t.Errorf("a buffer of %d bytes listed %d names, want %d", size, len(got), len(names))
		}
	}
	all := g.list(firstPreopen, 4096)
	equal(t, "going back", g.call("fd_readdir", firstPreopen, dataAt, 32, 2+50, resultAt), 0)
	equal(t, "entry 50", string(g.memory[dataAt+direntSize:][:8]), all[50])

	g.fuel, g.fuelLimit = 0, 2*batchCost
	equal(t, "a small part", g.call("fd_readdir", firstPreopen, dataAt, 256, 0, resultAt), 0)
	_, err := g.try("fd_readdir", firstPreopen, dataAt, 256, math.MaxUint64, resultAt)
	equal(t, "skipping to a huge cookie", abi.CodeOf(err), abi.OutOfFuel)
}

func TestSingleFiles(t *testing.T) {
	top := scratch(t, "a=first", "b=second", "sibling=secret", "next=replaced")
	g := mounted(t, Mount{Path: top + "/a", As: "/etc/one"}, Mount{Path: top + "/b", As: "/etc/", Write: true})
	equal(t, "listing", fmt.Sprint(g.list(firstPreopen, 4096)), "[one b]")
	equal(t, "read", g.readFile("one"), "first")
	g.refused(g.stat("sibling"), errNoEntry, "--allow fs=PATH:/etc/sibling,")
	g.refused(g.stat("a"), errNoEntry, "grants.fs")
	equal(t, "through the file", g.stat("one/../sibling"), errNotDir)
	g.refused(g.tryOpen("new", openCreate, rightWrite), errPermission, "--allow fs=PATH:/etc:rw")
	g.refused(g.tryOpen("one", 0, rightWrite), errReadOnly, "--allow fs=PATH:/etc/one:rw")
	g.refused(g.onPath("path_unlink_file", "b"), errBusy, "is a grant")
	equal(t, "write", g.write(g.open("b", openCreate|openTruncate, rightWrite), "written"), 0)
	equal(t, "content", content(t, top, "b"), "written")

	must(t, os.Rename(top+"/next", top+"/a"))
	equal(t, "after a rename", g.readFile("one"), "replaced")
	must(t, os.Remove(top+"/a"))
	equal(t, "after removal", g.stat("one"), errNoEntry)
	equal(t, "listing", fmt.Sprint(g.list(firstPreopen, 4096)), "[b]")
	must(t, os.Mkdir(top+"/a", 0o755))
	g.refused(g.stat("one"), errPermission, "not a regular file")
}

func TestNestedMounts(t *testing.T) {
	top := scratch(t, "top/own=1", "top/mnt/hidden=2", "inner/file=3", "deep/file=4", "single=5")
	g := mounted(t, Mount{Path: top + "/top", As: "/", Write: true}, Mount{Path: top + "/inner", As: "mnt", Write: true},
		Mount{Path: top + "/deep", As: "/x/y/"}, Mount{Path: top + "/single", As: "/mnt.json"})
	equal(t, "preopens", fmt.Sprint(g.preopens()), "[/ /mnt/ /x/y]")
	equal(t, "listing", fmt.Sprint(g.list(firstPreopen, 4096)), "[mnt x mnt.json own]")
	equal(t, "bare folder", fmt.Sprint(g.list(g.open("x", openDirectory, rightsAll), 4096)), "[y]")
	equal(t, "files", g.readFile("mnt/../own")+g.readFile("mnt/file")+g.readFile("x/y/file")+g.readFile("mnt.json"), "1345")
	equal(t, "under a mount", g.stat("mnt/hidden"), errNoEntry)
	equal(t, "between mounts", g.rename("own", "mnt/own"), errCrossDevice)
	g.refused(g.rename("x/y/file", "taken"), errReadOnly, "fs=PATH:/x/y:rw")
	g.refused(g.rename("mnt", "moved"), errBusy, "is a grant")
}

func TestOpenNamesTheBadGrant(t *testing.T) {
	top := scratch(t, "file=x")
	file := filepath.Join(top, "file")
	for words, mounts := range map[string][]Mount{
		"absent":                   {{Path: top + "/absent", As: "/a"}},
		"needs a host path":        {{Path: top}},
		"already has":              {{Path: top, As: "/a"}, {Path: file, As: "a/."}},
		"put one grant inside":     {{Path: top, As: "/a/b"}, {Path: file, As: "/a"}},
		"cannot be a guest path":   {{Path: top, As: "/a\x00"}},
		"/a and /a/b put one gran": {{Path: file, As: "/a"}, {Path: top, As: "/a/b"}},
	} {
		if _, err := Open(Config{Mounts: mounts}); err == nil || !strings.Contains(err.Error(), words) || !strings.Contains(err.Error(), top) {
			t.Errorf("got %v; want the path and %q", err, words)
		}
	}
}

func TestStartUpSeesOnlyNames(t *testing.T) {
	g := mounted(t, Mount{Path: scratch(t, "file=x"), As: "/data", Write: true})
	g.process.Begin(nil, false)
	equal(t, "preopens", fmt.Sprint(g.preopens()), "[/data /]")
	equal(t, "fdstat", g.call("fd_fdstat_get", firstPreopen, resultAt), 0)
	g.refused(g.tryOpen("file", 0, rightRead), errPermission, "/data/file while starting")
	g.refused(g.stat("file"), errPermission, "while starting")
	g.refused(g.onPath("path_create_directory", "new"), errPermission, "while starting")
	g.refused(g.call("fd_filestat_get", firstPreopen, resultAt), errPermission, "while starting")
	g.refused(g.call("fd_readdir", firstPreopen, dataAt, 100, 0, resultAt), errPermission, "while starting")
}

func TestNoGrantNoFiles(t *testing.T) {
	g := start(t, Config{})
	equal(t, "preopens", len(g.preopens()), 0)
	equal(t, "open", g.tryOpen("file", 0, rightRead), errBadFile)
	_, code := g.openAt(noDir, "notes/\x1b[2J", 0, rightRead)
	equal(t, "raw escape", strings.Contains(g.refusals[0], "\x1b"), false)
	g.refused(code, errNoEntry, "path_open: the tool asked to read /notes/")
	for range 2 * maxRefusals {
		_, _ = g.openAt(noDir, "again", 0, rightRead)
	}
	equal(t, "refusals reported", len(g.refusals), maxRefusals-1)
}

func TestOpenFilesAreCappedAndRestored(t *testing.T) {
	g := start(t, Config{Mounts: []Mount{{Path: scratch(t, "file=x"), As: "/data"}}, MaxOpenFiles: 2})
	state := g.process.Save()
	for range 2 {
		fd := g.open("file", 0, rightRead)
		dir := g.open(".", openDirectory, 0)
		g.refused(g.tryOpen("file", 0, rightRead), errTooManyOpen, "limits.openFiles")
		equal(t, "renumber", g.call("fd_renumber", fd, dir), 0)
		equal(t, "room again", g.tryOpen("file", 0, rightRead), 0)
		equal(t, "begin a listing", g.call("fd_readdir", firstPreopen, dataAt, 30, 0, resultAt), 0)
		held := []openFile{g.process.descriptors[dir].file, g.process.descriptors[firstPreopen].listing.dir}
		g.process.Restore(state)
		for _, file := range held {
			equal(t, "closed by Restore", file.Close() != nil, true)
		}
		equal(t, "gone", g.call("fd_close", dir), errBadFile)
	}
}

func TestWriteLimit(t *testing.T) {
	const limit, words = 3 * entrySize, "limits.fileWrite"
	top := scratch(t, "file=")
	g := start(t, Config{Mounts: []Mount{{Path: top, As: "/data", Write: true}}, MaxOpenFiles: 4, MaxWriteBytes: limit})
	fd := g.open("file", 0, rightWrite)
	g.refused(g.write(fd, strings.Repeat("x", limit+1)), errQuota, words)
	g.refused(g.writeAt(fd, "x", 1<<24), errQuota, words)
	g.refused(g.call("fd_filestat_set_size", fd, limit+1), errQuota, words)
	g.refused(g.call("fd_allocate", fd, limit, 1), errQuota, words)
	equal(t, "overflowing size", g.call("fd_allocate", fd, math.MaxUint64, 2), errFileTooBig)
	equal(t, "overflowing offset", g.writeAt(fd, "x", math.MaxUint64), errInvalid)
	equal(t, "seek", g.call("fd_seek", fd, 1<<24, io.SeekStart, resultAt), 0)
	g.refused(g.write(fd, "x"), errQuota, words)
	equal(t, "size", len(content(t, top, "file")), 0)

	equal(t, "a third", g.writeAt(fd, strings.Repeat("x", entrySize), 0), 0)
	equal(t, "an empty file", g.tryOpen("a", openCreate, rightWrite), 0)
	equal(t, "a folder", g.onPath("path_create_directory", "b"), 0)
	g.refused(g.tryOpen("c", openCreate, rightRead), errQuota, words)
	g.refused(g.onPath("path_create_directory", "c"), errQuota, words)
	g.refused(g.writeAt(fd, "x", 0), errQuota, words)
	g.process.Begin(nil, true)
	equal(t, "the next call", g.writeAt(fd, "x", 0), 0)
}

func TestDepthIsBounded(t *testing.T) {
	g := mounted(t, Mount{Path: scratch(t, "two/levels/", strings.Repeat("d/", maxDepth)), As: "/", Write: true})
	equal(t, "deeper", g.onPath("path_create_directory", strings.Repeat("d/", maxDepth+1)), errNameTooLong)
	equal(t, "deeper by a move", g.rename("two", strings.Repeat("d/", maxDepth-1)+"two"), errNameTooLong)
	equal(t, "just fits", g.rename("two", strings.Repeat("d/", maxDepth-2)+"two"), 0)
}

func TestWaitingForAnotherInstanceEndsAtTheDeadline(t *testing.T) {
	g := mounted(t, Mount{Path: scratch(t), As: "/data", Write: true})
	g.process.world.changes.Lock()
	defer g.process.world.changes.Unlock()
	g.sleepErr = abi.Timeout
	_, err := g.try("path_create_directory", firstPreopen, pathAt, g.put(pathAt, "new"))
	equal(t, "code", abi.CodeOf(err), abi.Timeout)
}

func TestAppendingLeavesTheCursorAndCanBeTurnedOff(t *testing.T) {
	top := scratch(t, "log=ab")
	g := mounted(t, Mount{top, "/d", true})
	equal(t, "open", g.call("path_open", firstPreopen, 0, pathAt, g.put(pathAt, "log"), 0, rightWrite, 0, flagAppend, resultAt), 0)
	fd := g.result()
	equal(t, "seek", g.call("fd_seek", fd, 1, 0, resultAt), 0)
	equal(t, "pwrite", g.writeAt(fd, "cd", 0), 0)
	equal(t, "clear the flag", g.call("fd_fdstat_set_flags", fd, 0), 0)
	equal(t, "write", g.write(fd, "X"), 0)
	equal(t, "content", content(t, top, "log"), "aXcd")
}

func TestADirectoryHasNoRightsOfAFile(t *testing.T) {
	g := mounted(t, Mount{t.TempDir(), "/d", true})
	equal(t, "fdstat", g.call("fd_fdstat_get", firstPreopen, resultAt), 0)
	equal(t, "its own rights", le.Uint64(g.memory[resultAt+8:])&rightsOfFiles, 0)
	equal(t, "open for writing", g.tryOpen(".", openDirectory, rightRead|rightWrite), errIsDir)
	equal(t, "open with every right", g.tryOpen(".", openDirectory, rightsAll), 0)
}
