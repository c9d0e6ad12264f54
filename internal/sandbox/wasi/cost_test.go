package wasi

import (
	"strings"
	"testing"
)

func TestEachSleepAndEachBufferIsCharged(t *testing.T) {
	g := mounted(t, Mount{t.TempDir(), "/d", true})
	fuelOf := func(name string, args ...uint64) int64 {
		before := g.fuel
		equal(t, name, g.call(name, args...), 0)
		return g.fuel - before
	}
	sleep := func(nanoseconds uint64, flags byte) int64 {
		le.PutUint64(g.memory[pathAt+24:], nanoseconds)
		g.memory[pathAt+40] = flags
		return fuelOf("poll_oneoff", pathAt, dataAt, 1, resultAt)
	}
	equal(t, "the shortest sleep", sleep(1, 0)-sleep(0, 0), sleepCost)
	equal(t, "a time that has passed, and one to come", sleep(1, flagAbsoluteTime), sleep(1<<62, flagAbsoluteTime))

	fd := g.open("f", openCreate, rightRead|rightWrite)
	for i := range 100 {
		g.vector(i, dataAt, 1)
	}
	for _, function := range []string{"fd_pwrite", "fd_pread"} {
		if fuel := fuelOf(function, fd, vectorAt, 100, 0, resultAt); fuel < 100*systemCost {
			t.Errorf("%s of 100 buffers costs only %d", function, fuel)
		}
	}
}

// BenchmarkTimePerFuel is what the prices in cost.go are set by. No row should be
// far above the others.
func BenchmarkTimePerFuel(b *testing.B) {
	for name, work := range map[string]func(g *fakeGuest, fd uint64){
		"clock":   func(g *fakeGuest, _ uint64) { _ = g.call("clock_time_get", 0, 0, resultAt) },
		"poll":    func(g *fakeGuest, _ uint64) { _ = g.call("poll_oneoff", 64<<10, 128<<10, maxSubscriptions, resultAt) },
		"write":   func(g *fakeGuest, fd uint64) { _ = g.call("fd_pwrite", fd, vectorAt, maxVectors, 0, resultAt) },
		"read":    func(g *fakeGuest, fd uint64) { _ = g.call("fd_pread", fd, vectorAt, maxVectors, 0, resultAt) },
		"stat":    func(g *fakeGuest, _ uint64) { _ = g.stat("a/b/c") },
		"dots":    func(g *fakeGuest, _ uint64) { _ = g.stat(strings.Repeat("./", 2000)) },
		"refused": func(g *fakeGuest, _ uint64) { _ = g.stat("../x") },
		"open":    func(g *fakeGuest, _ uint64) { _ = g.tryOpen("f", 0, rightRead) },
		"list":    func(g *fakeGuest, _ uint64) { g.list(firstPreopen, 4096) },
		"rename":  func(g *fakeGuest, _ uint64) { _ = g.rename("f", "g"); _ = g.rename("g", "f") },
		"mkdir": func(g *fakeGuest, _ uint64) {
			_ = g.onPath("path_create_directory", "n")
			_ = g.onPath("path_remove_directory", "n")
		},
		"create": func(g *fakeGuest, _ uint64) {
			_ = g.tryOpen("n", openCreate, rightWrite)
			_ = g.onPath("path_unlink_file", "n")
		},
		"empty": func(g *fakeGuest, fd uint64) { _ = g.writeAt(fd, "x", 0); _ = g.tryOpen("f", openTruncate, rightWrite) },
		"sync":  func(g *fakeGuest, fd uint64) { _ = g.writeAt(fd, "x", 0); _ = g.call("fd_sync", fd) },
	} {
		b.Run(name, func(b *testing.B) {
			top := scratch(b, "a/b/c=", "f="+strings.Repeat("x", maxVectors))
			g := start(b, Config{Mounts: []Mount{{top, "/d", true}}, MaxOpenFiles: 16, MaxWriteBytes: 1 << 60})
			fd := g.open("f", 0, rightRead|rightWrite)
			for i := range maxVectors {
				g.vector(i, dataAt, 1)
			}
			for g.fuel = 0; b.Loop(); {
				work(g, fd)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(g.fuel), "ns/fuel")
		})
	}
}
