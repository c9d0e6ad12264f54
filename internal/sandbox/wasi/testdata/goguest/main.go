// Command goguest uses granted files as an ordinary Go program would, and
// reports what did not behave.
package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing/fstest"
	"time"

	tool "github.com/wasmtool/wasmtool/sdk/go"
)

type report struct {
	Failures []string `json:"failures,omitempty"`
}

var (
	variableAtStart = os.Getenv("UNITS")
	_, readAtStart  = os.ReadFile("/data/a.txt")
)

func main() {}

func init() {
	tool.Handle("check", "Tries the granted files.", func(*tool.Call, struct{}) (report, error) {
		var r report
		r.same("variables", fmt.Sprintf("%s %v", variableAtStart, os.Environ()), "metric [UNITS=metric]")
		r.is("read at start-up", readAtStart, fs.ErrPermission)
		r.reading()
		r.writing()
		r.refusals()
		return r, nil
	})
}

func (r *report) is(what string, got, want error) {
	if !errors.Is(got, want) {
		r.Failures = append(r.Failures, fmt.Sprintf("%s: got %v, want %v", what, got, want))
	}
}

func (r *report) same(what, got, want string) {
	if got != want {
		r.Failures = append(r.Failures, fmt.Sprintf("%s: got %q, want %q", what, got, want))
	}
}

func (r *report) holds(name, want string) {
	data, err := os.ReadFile(name)
	r.is(name, err, nil)
	r.same(name, string(data), want)
}

func (r *report) reading() {
	r.is("TestFS", fstest.TestFS(os.DirFS("/data"), "a.txt", "sub/b.txt", "sub/deep/c.txt", "empty"), nil)
	r.is("TestFS on single files", fstest.TestFS(os.DirFS("/etc"), "one.conf"), nil)
	root, err := os.OpenRoot("/data")
	if r.is("OpenRoot", err, nil); err == nil {
		r.is("TestFS on a Root", fstest.TestFS(root.FS(), "sub/deep/c.txt"), nil)
	}
	var seen []string
	r.is("WalkDir", filepath.WalkDir("/", func(name string, _ fs.DirEntry, err error) error {
		if name == "/out" || name == "/many" {
			return filepath.SkipDir
		}
		seen = append(seen, name)
		return err
	}), nil)
	r.same("walked", strings.Join(seen, " "), "/ /data /data/a.txt /data/empty /data/link /data/sub /data/sub/b.txt "+
		"/data/sub/deep /data/sub/deep/c.txt /data.json /etc /etc/one.conf")
	many, err := os.ReadDir("/many")
	r.same("a long listing", fmt.Sprint(len(many), err), "300 <nil>")
	resolved, err := filepath.EvalSymlinks("/data/link")
	r.same("EvalSymlinks", fmt.Sprintf("%s %v", resolved, err), "/data/sub/b.txt <nil>")
	r.holds("a.txt", "alpha")
	r.holds("/data.json", "{}")
}

func (r *report) writing() {
	r.is("MkdirAll", os.MkdirAll("/out/x/y/z", 0o755), nil)
	file, err := os.CreateTemp("/out/x/y", "draft")
	if r.is("CreateTemp", err, nil); err != nil {
		return
	}
	_, err = io.WriteString(file, "hello world")
	_, errAt := file.WriteAt([]byte("J"), 0)
	r.is("writing", errors.Join(err, errAt, file.Truncate(5), file.Sync(), file.Close()), nil)
	r.is("Rename", os.Rename(file.Name(), "/out/kept.txt"), nil)
	file, err = os.OpenFile("/out/kept.txt", os.O_WRONLY|os.O_APPEND, 0)
	_, errAt = file.WriteString("!")
	r.is("appending", errors.Join(err, errAt, file.Close()), nil)
	r.is("Chtimes", os.Chtimes("/out/kept.txt", time.Time{}, time.Unix(1e9, 0)), nil)
	r.is("CopyFS", os.CopyFS("/out/x/copy", os.DirFS("/data/sub")), nil)
	r.holds("/out/x/copy/deep/c.txt", "gamma")
	r.is("RemoveAll", os.RemoveAll("/out/x"), nil)
}

func (r *report) refusals() {
	for name, want := range map[string]error{
		"/data/../secret": fs.ErrNotExist, "/etc/sibling": fs.ErrNotExist,
		"/out/escape": fs.ErrPermission, "/out/up/secret": fs.ErrPermission,
	} {
		_, err := os.ReadFile(name)
		r.is(name, err, want)
	}
	r.is("write to read-only", os.WriteFile("/data/a.txt", nil, 0o644), syscall.EROFS)
	r.is("remove from read-only", os.Remove("/data/empty"), syscall.EROFS)
	r.is("move from read-only", os.Rename("/data/a.txt", "/out/a.txt"), syscall.EROFS)
	r.is("Symlink", os.Symlink("../secret", "/out/new"), fs.ErrPermission)
	r.is("Link", os.Link("/data/a.txt", "/out/new"), fs.ErrPermission)
	r.is("past the write limit", os.Truncate("/out/kept.txt", 1<<40), syscall.EDQUOT)
}
