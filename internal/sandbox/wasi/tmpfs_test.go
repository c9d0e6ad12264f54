package wasi

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
)

func withTmp(t testing.TB, mounts ...Mount) *fakeGuest {
	return start(t, Config{Tmp: true, Mounts: mounts, MaxOpenFiles: 16, MaxWriteBytes: 64 << 20})
}

// step does one random thing, and says what came of it.
func (g *fakeGuest) step(random *rand.Rand, open *[]uint64) string {
	name := func() string { return []string{"a", "b", "d", "d/a", "d/e", "d/e/a", "a/b"}[random.IntN(7)] }
	offset := func() uint64 { return random.Uint64N(3 * blockSize) }
	var fd uint64
	if len(*open) > 0 {
		fd = (*open)[random.IntN(len(*open))]
	}
	switch choice := random.IntN(12); {
	case choice == 0:
		return fmt.Sprint("mkdir ", g.onPath("path_create_directory", name()))
	case choice == 1:
		return fmt.Sprint("remove ", g.onPath("path_remove_directory", name()), g.onPath("path_unlink_file", name()))
	case choice == 2:
		return fmt.Sprint("rename ", g.rename(name(), name()))
	case choice == 3:
		return fmt.Sprint("list ", slices.Sorted(slices.Values(g.list(firstPreopen, 64))))
	case choice == 4 || fd == 0:
		how := []uint64{0, openCreate, openCreate | openExclusive, openCreate | openTruncate}[random.IntN(4)]
		fd, code := g.openAt(firstPreopen, name(), how, rightRead|rightWrite)
		if code == 0 {
			*open = append(*open, fd)
		}
		return fmt.Sprint("open ", code)
	case choice == 5:
		*open = slices.DeleteFunc(*open, func(other uint64) bool { return other == fd })
		return fmt.Sprint("close ", g.call("fd_close", fd))
	case choice == 6:
		return fmt.Sprint("write ", g.write(fd, strings.Repeat("xyz", random.IntN(2000))))
	case choice == 7:
		return fmt.Sprint("pwrite ", g.writeAt(fd, "placed", offset()))
	case choice == 8:
		return fmt.Sprint("resize ", g.call("fd_filestat_set_size", fd, offset()))
	case choice == 9:
		return fmt.Sprint("seek ", g.call("fd_seek", fd, offset()-blockSize, random.Uint64N(3), resultAt))
	}
	return "read " + g.read(fd, offset())
}

func TestTmpBehavesAsADirectoryOfTheHost(t *testing.T) {
	for seed := range uint64(20) {
		tmp, host := withTmp(t), start(t, Config{Mounts: []Mount{{t.TempDir(), "/tmp", true}}, MaxOpenFiles: 16, MaxWriteBytes: 64 << 20})
		forTmp, forHost := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, 0))
		var openInTmp, openOnHost []uint64
		for n := range 300 {
			if got, want := tmp.step(forTmp, &openInTmp), host.step(forHost, &openOnHost); got != want {
				t.Fatalf("seed %d, step %d: got %.80q, want %.80q", seed, n, got, want)
			}
		}
		tmp.process.End()
		equal(t, "memory held after the call", tmp.held, 0)
	}
}

func TestTmpIsPrivateAndEndsWithTheCall(t *testing.T) {
	g := withTmp(t)
	fd := g.open("note", openCreate, rightRead|rightWrite)
	equal(t, "write", g.write(fd, "private"), 0)
	equal(t, "listing", len(g.list(firstPreopen, 64)), 1)
	equal(t, "in another instance", join(t, g.process.world).stat("note"), errNoEntry)
	g.refused(g.stat("../etc"), errPermission, "leads out")

	g.process.End() // with no Restore, as for a stateful tool
	g.process.Begin(nil, true)
	equal(t, "in the next call", g.stat("note"), errNoEntry)
	equal(t, "its descriptor", g.write(fd, "more"), errBadFile)
}

func TestTmpCountsAgainstMemoryAndWriting(t *testing.T) {
	g := withTmp(t)
	g.holdLimit = 1 << 20
	fd := g.open("big", openCreate, rightWrite)
	equal(t, "past the memory", g.call("fd_filestat_set_size", fd, 2<<20), errNoSpace)
	g.refused(g.call("fd_filestat_set_size", fd, 65<<20), errQuota, "limits.fileWrite")
	equal(t, "within both", g.call("fd_filestat_set_size", fd, 1<<19), 0)
	equal(t, "unlink", g.onPath("path_unlink_file", "big"), 0)
	equal(t, "held while open", g.held, entrySize+1<<19)
	equal(t, "close", g.call("fd_close", fd), 0)
	equal(t, "held once closed", g.held, 0)
	equal(t, "an input file", abi.CodeOf(g.process.WriteFile("/tmp/in", make([]byte, 2<<20))), abi.TooLarge)
}

func TestTmpCannotShareItsPath(t *testing.T) {
	if _, err := Open(Config{Tmp: true, Mounts: []Mount{{Path: t.TempDir(), As: "/tmp"}}}); err == nil || !strings.Contains(err.Error(), "cannot grant tmp") {
		t.Errorf("got %v", err)
	}
}
