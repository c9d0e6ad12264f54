//go:build unix

package cache

import (
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestWhatOthersCanWriteIsNotUsed(t *testing.T) {
	c := filled(t)
	if must(t, os.Chmod(c.path(Key{1}), 0o666)); c.holds(Key{1}) {
		t.Error("an entry that anyone may write was used")
	}
	c = filled(t)
	must(t, os.Chmod(filepath.Join(c.dir, entriesDir), 0o777))
	_ = c.Put(Key{2}, sample)
	if entries, _, _ := Usage(c.dir); c.holds(Key{1}) || entries != 1 {
		t.Error("a folder that anyone may write was used")
	}
}

func TestAReadOnlyCacheIsStillRead(t *testing.T) {
	c := filled(t)
	must(t, os.Chmod(filepath.Join(c.dir, entriesDir), 0o500))
	defer func() { must(t, os.Chmod(filepath.Join(c.dir, entriesDir), 0o700)) }()
	if _ = c.Put(Key{2}, sample); !c.holds(Key{1}) {
		t.Error("the entry is not read")
	}
}

const childDir = "WASMTOOL_TEST_CACHE_CHILD"

func child(t *testing.T, c Cache) *exec.Cmd {
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), childDir+"="+c.dir)
	return command
}

func TestAFullDiskKeepsTheOldEntry(t *testing.T) {
	if dir := os.Getenv(childDir); dir != "" {
		signal.Ignore(syscall.SIGXFSZ)
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: 1 << 20}))
		_ = At(dir).Put(Key{1}, [][]byte{make([]byte, 2<<20)})
		return
	}
	c := filled(t)
	must(t, child(t, c).Run())
	if _, size, _ := Usage(c.dir); !c.holds(Key{1}) || size > 1000 {
		t.Errorf("the entry is lost, or a partial file is left: %d bytes", size)
	}
}

func TestAKillInMidWriteKeepsTheOldEntry(t *testing.T) {
	if dir := os.Getenv(childDir); dir != "" {
		for large := [][]byte{make([]byte, 8<<20)}; ; {
			_ = At(dir).Put(Key{2}, large)
		}
	}
	c := filled(t)
	partials := func() []string {
		found, _ := filepath.Glob(filepath.Join(c.dir, entriesDir, "*"+tempSuffix))
		return found
	}
	for len(partials()) == 0 {
		writer := child(t, c)
		must(t, writer.Start())
		for len(partials()) == 0 {
			time.Sleep(100 * time.Microsecond)
		}
		must(t, writer.Process.Kill())
		_ = writer.Wait()
	}
	if parts := c.get(Key{2}); !c.holds(Key{1}) || (parts != nil && len(parts[0]) != 8<<20) {
		t.Error("an entry is lost or partial")
	}
	long := time.Now().Add(-2 * staleAfter)
	must(t, os.Chtimes(partials()[0], long, long))
	if _ = c.Put(Key{3}, sample); len(partials()) != 0 {
		t.Error("the abandoned file stays")
	}
}
