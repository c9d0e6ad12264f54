package wasi

import (
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/testing/filetree"
)

// Where the fake guest keeps things in its memory.
const (
	resultAt = 0
	vectorAt = 128
	pathAt   = 16 << 10
	path2At  = 24 << 10
	dataAt   = 32 << 10

	fakeMemory = 256 << 10
	// firstPreopen is the descriptor of the first mount.
	firstPreopen = 3
)

// fakeGuest stands in for an instance, and calls WASI as one would.
type fakeGuest struct {
	t       testing.TB
	process *Process
	memory  []byte

	fuel, fuelLimit int64
	held, holdLimit int64
	slept           time.Duration
	sleepErr        error
	output          [3]strings.Builder
	refusals        []string
}

func (g *fakeGuest) Memory() []byte { return g.memory }

func (g *fakeGuest) Charge(work int64) error {
	if g.fuel += work; g.fuelLimit > 0 && g.fuel > g.fuelLimit {
		return abi.OutOfFuel
	}
	return nil
}

func (g *fakeGuest) Hold(bytes int64) (bool, error) {
	if g.holdLimit > 0 && g.held+bytes > g.holdLimit {
		return false, nil
	}
	g.held += bytes
	return true, nil
}

func (g *fakeGuest) Sleep(d time.Duration) error {
	g.slept += d
	return g.sleepErr
}

func (g *fakeGuest) Output(fd int, p []byte) error {
	g.output[fd].Write(p)
	return nil
}

func (g *fakeGuest) Refused(function, message string) {
	g.refusals = append(g.refusals, function+": "+message)
}

func start(t testing.TB, config Config) *fakeGuest {
	t.Helper()
	world, err := Open(config)
	must(t, err)
	t.Cleanup(func() { must(t, world.Close()) })
	return join(t, world)
}

func join(t testing.TB, world *World) *fakeGuest {
	g := &fakeGuest{t: t, memory: make([]byte, fakeMemory)}
	g.process = world.NewProcess(g)
	g.process.Begin(nil, true)
	t.Cleanup(g.process.Close)
	return g
}

func mounted(t testing.TB, mounts ...Mount) *fakeGuest {
	t.Helper()
	return start(t, Config{Mounts: mounts, MaxOpenFiles: 16, MaxWriteBytes: 1 << 20})
}

// try returns the errno, or the error that would end the call.
func (g *fakeGuest) try(name string, args ...uint64) (errno, error) {
	g.t.Helper()
	function, ok := Lookup(name)
	if !ok || len(function.Params) != len(args) {
		g.t.Fatalf("no function %s of %d parameters", name, len(args))
	}
	stack := make([]uint64, max(len(args), 1))
	copy(stack, args)
	err := function.Call(g.process, stack)
	return errno(stack[0]), err
}

func (g *fakeGuest) call(name string, args ...uint64) errno {
	g.t.Helper()
	code, err := g.try(name, args...)
	if err != nil {
		g.t.Fatalf("%s ended the call: %v", name, err)
	}
	return code
}

func (g *fakeGuest) put(address uint64, data string) uint64 {
	return uint64(copy(g.memory[address:], data))
}

func (g *fakeGuest) result() uint64 { return uint64(le.Uint32(g.memory[resultAt:])) }

func (g *fakeGuest) vector(index int, address, length uint64) {
	le.PutUint64(g.memory[vectorAt+index*vectorSize:], length<<32|address)
}

func (g *fakeGuest) openAt(dir uint64, name string, how, rights uint64) (uint64, errno) {
	code := g.call("path_open", dir, lookupFollow, pathAt, g.put(pathAt, name), how, rights, 0, 0, resultAt)
	return g.result(), code
}

func (g *fakeGuest) open(name string, how, rights uint64) uint64 {
	g.t.Helper()
	fd, code := g.openAt(firstPreopen, name, how, rights)
	equal(g.t, "open "+name, code, 0)
	return fd
}

func (g *fakeGuest) tryOpen(name string, how, rights uint64) errno {
	fd, code := g.openAt(firstPreopen, name, how, rights)
	if code == 0 {
		return g.call("fd_close", fd)
	}
	return code
}

func (g *fakeGuest) read(fd, length uint64) string {
	g.t.Helper()
	g.vector(0, dataAt, length)
	equal(g.t, "read", g.call("fd_read", fd, vectorAt, 1, resultAt), 0)
	return string(g.memory[dataAt:][:g.result()])
}

func (g *fakeGuest) readFile(name string) string {
	g.t.Helper()
	fd := g.open(name, 0, rightRead)
	defer func() { equal(g.t, "close", g.call("fd_close", fd), 0) }()
	return g.read(fd, 1024)
}

func (g *fakeGuest) write(fd uint64, data string) errno {
	g.vector(0, dataAt, g.put(dataAt, data))
	return g.call("fd_write", fd, vectorAt, 1, resultAt)
}

func (g *fakeGuest) writeAt(fd uint64, data string, offset uint64) errno {
	g.vector(0, dataAt, g.put(dataAt, data))
	return g.call("fd_pwrite", fd, vectorAt, 1, offset, resultAt)
}

// onPath calls one of the functions that take just a directory and a path.
func (g *fakeGuest) onPath(function, name string) errno {
	return g.call(function, firstPreopen, pathAt, g.put(pathAt, name))
}

func (g *fakeGuest) stat(name string) errno {
	return g.call("path_filestat_get", firstPreopen, lookupFollow, pathAt, g.put(pathAt, name), resultAt)
}

func (g *fakeGuest) touch(name string) errno {
	return g.call("path_filestat_set_times", firstPreopen, lookupFollow, pathAt, g.put(pathAt, name), 0, 7e9, 1<<2)
}

func (g *fakeGuest) rename(from, to string) errno {
	return g.call("path_rename", firstPreopen, pathAt, g.put(pathAt, from), firstPreopen, path2At, g.put(path2At, to))
}

// list reads a directory through a buffer of the given size, without "." and "..".
func (g *fakeGuest) list(fd, size uint64) (names []string) {
	g.t.Helper()
	for cookie := uint64(0); ; {
		equal(g.t, "list", g.call("fd_readdir", fd, dataAt, size, cookie, resultAt), 0)
		for rest := g.memory[dataAt:][:g.result()]; len(rest) >= direntSize; {
			end := direntSize + int(le.Uint32(rest[16:]))
			if end > len(rest) {
				break
			}
			if name := string(rest[direntSize:end]); name != "." && name != ".." {
				names = append(names, name)
			}
			cookie, rest = le.Uint64(rest), rest[end:]
		}
		if g.result() < size {
			return names
		}
	}
}

func (g *fakeGuest) preopens() (names []string) {
	for fd := uint64(firstPreopen); g.call("fd_prestat_get", fd, resultAt) == 0; fd++ {
		length := uint64(le.Uint32(g.memory[resultAt+4:]))
		equal(g.t, "name", g.call("fd_prestat_dir_name", fd, dataAt, length), 0)
		names = append(names, string(g.memory[dataAt:][:length]))
	}
	return names
}

// refused checks an errno, and that it came with a refusal holding the words.
func (g *fakeGuest) refused(got, want errno, words string) {
	g.t.Helper()
	if got != want || len(g.refusals) != 1 || !strings.Contains(g.refusals[0], words) {
		g.t.Errorf("got %v and refusals %q; want %v and one with %q", got, g.refusals, want, words)
	}
	g.refusals = nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

var scratch, picture, content = filetree.Make, filetree.Picture, filetree.Content
