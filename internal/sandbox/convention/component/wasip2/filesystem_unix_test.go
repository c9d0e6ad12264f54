//go:build unix

package wasip2_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/filetree"
	"github.com/wasmtool/wasmtool/registry"
)

type flags = []string

var (
	follow, noFlags   = flags{"symlink-follow"}, flags{}
	reading, writing  = flags{"read"}, flags{"write"}
	keepTime, timeNow = object{"tag": "no-change"}, object{"tag": "now"}
)

// files is a puppet with the descriptor of its first granted directory.
type files struct {
	*puppet
	dir any
}

func withFiles(t *testing.T, spec registry.ToolSpec) files {
	p := newPuppet(t, spec)
	return files{p, p.do("preopens-get-directories").([]any)[0].([]any)[0]}
}

func mounted(t *testing.T, path string, write bool) files {
	return withFiles(t, registry.ToolSpec{Grants: registry.Grants{Files: []registry.Mount{{Path: path, As: "/data", Write: write}}}})
}

func (f files) tryOpen(name string, how, mode flags) any {
	f.Helper()
	return f.do("descriptor-open-at", f.dir, follow, name, how, mode)
}

func (f files) open(name string, how, mode flags) any {
	f.Helper()
	return f.ok("descriptor-open-at", f.dir, follow, name, how, mode)
}

func (f files) touch(name string) any {
	f.Helper()
	return f.do("descriptor-set-times-at", f.dir, follow, name, keepTime, timeNow)
}

func (f files) rename(from, to string) any {
	f.Helper()
	return f.do("descriptor-rename-at", f.dir, from, f.dir, to)
}

func (f files) list(listing any) (names []string) {
	for {
		entry, more := f.ok("directory-entry-stream-read-directory-entry", listing).(object)
		if !more {
			return slices.Sorted(slices.Values(names))
		}
		names = append(names, fmt.Sprint(entry["name"], ":", entry["type"]))
	}
}

func TestAComponentReadsAndWritesFiles(t *testing.T) {
	long := strings.Repeat("0123456789", 10_000) // more than one read gives
	top := filetree.Make(t, "long="+long, "link->long")
	f := mounted(t, top, true)
	file := f.open("link", noFlags, reading)
	stream := f.ok("descriptor-read-via-stream", file, 3)
	f.is(f.do("descriptor-write-via-stream", file, 0), "[err:bad-descriptor]")
	f.do("drop-descriptor", file)
	if f.drain(stream) != long[3:] {
		t.Error("a stream does not give the file after its descriptor is dropped")
	}

	f.ok("descriptor-create-directory-at", f.dir, "sub")
	file = f.open("sub/new", flags{"create", "exclusive"}, flags{"read", "write"})
	out := f.ok("descriptor-write-via-stream", file, 1)
	f.ok("output-stream-write", out, []byte("ell"))
	f.ok("output-stream-blocking-write-and-flush", out, []byte("o"))
	f.ok("descriptor-write", file, []byte("H"), 0)
	f.ok("output-stream-write", f.ok("descriptor-append-via-stream", file), []byte("!?"))
	f.ok("descriptor-set-size", file, 6)
	f.is(decode(f.ok("descriptor-read", file, 100, 1).([]any)[0]), "ello!")
	f.is(f.ok("descriptor-read", file, 100, 6), "[ true]")
	f.is(f.rename("sub", "moved"), "[ok:<nil>]")
	f.ok("descriptor-set-times", file, keepTime, object{"tag": "timestamp", "val": object{"seconds": 7, "nanoseconds": 0}})
	stat := f.ok("descriptor-stat-at", f.dir, follow, "moved/new").(object)
	f.is([]any{stat["type"], stat["size"], stat["data-modification-timestamp"]}, "[regular-file 6 [nanoseconds:0 seconds:7]]")
	f.is(filetree.Content(t, top, "moved/new"), "Hello!")
	f.is([]any{f.do("descriptor-is-same-object", file, f.open("moved/new", noFlags, reading)), f.do("descriptor-is-same-object", file, f.dir)}, "[true false]")
	f.is([]any{f.ok("descriptor-get-flags", file), f.ok("descriptor-get-type", f.dir), f.ok("descriptor-readlink-at", f.dir, "link")}, "[[read write] directory long]")

	// Two listings of one directory each have their own position.
	first, second := f.ok("descriptor-read-directory", f.dir), f.ok("descriptor-read-directory", f.dir)
	f.is([]any{f.list(first), len(f.list(second))}, "[[link:symbolic-link long:regular-file moved:directory] 3]")
	f.is(f.do("descriptor-remove-directory-at", f.dir, "moved"), "[err:not-empty]")
	f.ok("descriptor-unlink-file-at", f.dir, "moved/new")
	f.ok("descriptor-remove-directory-at", f.dir, "moved")
	f.is(f.tryOpen("moved", noFlags, reading), "[err:no-entry]")
}

func TestAComponentFindsNoWayOut(t *testing.T) {
	top := filetree.Make(t, "secret=secret", "in/file=x", "in/sub/", "in/up->..", "in/out->../secret", "in/absolute->$TOP/secret",
		"in/chain->out", "in/dangling->../new", "in/sub/top->..", "in/sly->sub/top/../secret")
	if err := errors.Join(os.Link(top+"/secret", top+"/in/twin"), syscall.Mkfifo(top+"/in/pipe", 0o644)); err != nil {
		t.Fatal(err)
	}
	before := filetree.Picture(t, top, "")
	f := mounted(t, top+"/in", true)
	const denied = "[err:not-permitted]"
	for _, name := range []string{"..", "../secret", "sub/../../secret", "/secret", "up/secret", "out", "absolute", "chain", "dangling", "sly"} {
		f.refused(f.tryOpen(name, noFlags, reading), denied, "leads out")
		f.refused(f.tryOpen(name, flags{"create", "truncate"}, writing), denied, "leads out")
		f.refused(f.do("descriptor-stat-at", f.dir, follow, name), denied, "leads out")
		f.refused(f.touch(name), denied, "leads out")
		f.refused(f.do("descriptor-create-directory-at", f.dir, name+"/new"), denied, "leads out")
		f.refused(f.rename("file", name+"/new"), denied, "leads out")
	}
	f.refused(f.do("descriptor-readlink-at", f.dir, "absolute"), denied, "leads out")
	f.refused(f.do("descriptor-symlink-at", f.dir, "file", "new"), denied, "make a link")
	f.refused(f.do("descriptor-link-at", f.dir, noFlags, "file", f.dir, "new"), denied, "make a link")
	f.refused(f.rename("out", "sub/out"), denied, "symbolic link")
	f.refused(f.tryOpen("twin", noFlags, writing), denied, "hard links")
	f.refused(f.tryOpen("pipe", noFlags, reading), denied, "not a regular file")
	f.is(filetree.Picture(t, top, "") == before, "true")
}

func TestAComponentCannotChangeWhatIsReadOnly(t *testing.T) {
	top := filetree.Make(t, "file=x", "empty/")
	before := filetree.Picture(t, top, "")
	f := mounted(t, top, false)
	const readOnly, remedy = "[err:read-only]", "--allow fs=PATH:/data:rw"
	f.refused(f.tryOpen("new", flags{"create"}, reading), readOnly, remedy)
	f.refused(f.tryOpen("file", flags{"truncate"}, reading), readOnly, remedy)
	f.refused(f.tryOpen("file", noFlags, writing), readOnly, remedy)
	f.refused(f.touch("file"), readOnly, remedy)
	f.refused(f.rename("file", "taken"), readOnly, remedy)
	f.refused(f.do("descriptor-unlink-file-at", f.dir, "file"), readOnly, remedy)
	f.refused(f.do("descriptor-create-directory-at", f.dir, "new"), readOnly, remedy)
	f.refused(f.do("descriptor-remove-directory-at", f.dir, "empty"), readOnly, remedy)
	file := f.open("file", noFlags, flags{"read", "mutate-directory"})
	f.refused(f.do("descriptor-set-times", file, timeNow, timeNow), readOnly, remedy)
	for _, result := range []any{f.do("descriptor-write", file, []byte("y"), 0), f.do("descriptor-set-size", file, 0), f.do("descriptor-append-via-stream", file)} {
		f.is(result, "[err:bad-descriptor]")
	}
	f.is(filetree.Picture(t, top, "") == before, "true")
}

func TestAComponentsFilesAreUnderTheLimits(t *testing.T) {
	top := filetree.Make(t, "file=x")
	f := withFiles(t, registry.ToolSpec{
		Limits: registry.Limits{OpenFiles: 1, FileWrite: 100}, Grants: registry.Grants{Files: []registry.Mount{{Path: top, As: "/data", Write: true}}},
	})
	file := f.open("file", noFlags, writing)
	f.refused(f.do("descriptor-write", file, []byte("y"), 1<<40), "[err:quota]", "limits.fileWrite")
	stream := f.ok("descriptor-append-via-stream", file)
	failure := f.do("output-stream-write-zeroes", stream, 101).(object)["err"].(object)
	f.is(f.do("types-filesystem-error-code", failure["val"]), "quota")

	f.do("drop-descriptor", file) // its stream still counts
	f.refused(f.tryOpen("file", noFlags, reading), "[err:insufficient-memory]", "limits.openFiles")
	f.refused(f.do("descriptor-read-directory", f.dir), "[err:insufficient-memory]", "limits.openFiles")
	f.do("drop-output-stream", stream)
	f.open("file", noFlags, reading)
}

func TestAHandleIntoTmpEndsWithTheCall(t *testing.T) {
	top := filetree.Make(t, "file=x")
	f := withFiles(t, registry.ToolSpec{Grants: registry.Grants{Tmp: true, Files: []registry.Mount{{Path: top, As: "/data", Write: true}}}})
	tmp := files{f.puppet, f.do("preopens-get-directories").([]any)[1].([]any)[0]}
	gone := tmp.open("scratch", flags{"create"}, writing)
	kept := f.open("file", noFlags, writing) // it takes the same place in the process's table
	f.is(f.do("descriptor-write", gone, []byte("y"), 0), "[err:bad-descriptor]")
	f.do("drop-descriptor", gone)
	f.ok("descriptor-write", kept, []byte("z"), 1)
	f.is(filetree.Content(t, top, "file"), "xz")
}
