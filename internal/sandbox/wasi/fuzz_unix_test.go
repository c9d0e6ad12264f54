//go:build unix

package wasi

import (
	"flag"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
)

var (
	fuzzNames   = strings.Fields("file dir new . .. ro rw single out inside up absolute twin secret link /")
	fuzzNumbers = []uint64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 100, vectorAt, dataAt, fakeMemory - 1, rightWrite, rightsAll, 1 << 40, math.MaxInt64, math.MaxUint64}
	// fuzzShapes steers calls past their first checks. A letter stands for d a
	// descriptor, p a path (two values), v vectors (two), r a result's address
	// and n a number. Other functions take numbers only.
	fuzzShapes = map[string]string{
		"path_open": "dnpnnnnr", "path_rename": "dpdp", "path_create_directory": "dp", "path_remove_directory": "dp",
		"path_unlink_file": "dp", "path_filestat_get": "dnpr", "path_filestat_set_times": "dnpnnn", "path_readlink": "dpnnr",
		"path_link": "dnpdp", "path_symlink": "pdp", "fd_read": "dvr", "fd_write": "dvr", "fd_pread": "dvnr", "fd_pwrite": "dvnr",
		"fd_readdir": "dnnnr", "fd_seek": "dnnr", "fd_allocate": "dnn", "fd_filestat_set_size": "dn",
		"fd_filestat_set_times": "dnnn", "fd_renumber": "dd",
	}
)

// script turns a fuzzer's bytes into calls.
type script []byte

func (s *script) pick(n int) int {
	if len(*s) == 0 {
		return 0
	}
	choice := int((*s)[0]) % n
	*s = (*s)[1:]
	return choice
}

func (s *script) next(g *fakeGuest) (name string, args []uint64) {
	name = []string{"path_open", "path_rename", "fd_write", handlers[s.pick(len(handlers))].name}[min(s.pick(8), 3)]
	shape := fuzzShapes[name]
	if shape == "" || s.pick(16) == 15 {
		shape = strings.Repeat("n", len(functions[name].Params))
	}
	address := uint64(pathAt)
	for _, letter := range shape {
		switch letter {
		case 'd':
			args = append(args, []uint64{3, 3, 3, 4, 5, 6, 7, 8}[s.pick(8)])
		case 'p':
			parts := make([]string, max(s.pick(4), 1))
			for i := range parts {
				parts[i] = fuzzNames[s.pick(len(fuzzNames))]
			}
			args, address = append(args, address, g.put(address, strings.Join(parts, "/"))), path2At
		case 'v':
			g.vector(0, dataAt, uint64(s.pick(256)))
			args = append(args, vectorAt, 1)
		case 'r':
			args = append(args, resultAt)
		default:
			args = append(args, fuzzNumbers[s.pick(len(fuzzNumbers))])
		}
	}
	return name, args
}

// maxScript is room for about 30 calls.
const maxScript = 256

func FuzzCalls(f *testing.F) {
	// A run builds a real directory, so shrinking each find for the default minute
	// leaves no time to search.
	must(f, flag.Set("test.fuzzminimizetime", "5x"))
	for seed := range byte(100) {
		calls := make([]byte, maxScript)
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(calls)
		f.Add(calls)
	}
	f.Fuzz(func(t *testing.T, calls []byte) {
		top := scratch(t, "secret=TOP SECRET", "single=one", "ro/file=x", "ro/dir/", "rw/file=y", "rw/dir/file=z", "rw/ro/file=locked",
			"rw/dir/dir/link->../../file", "rw/out->../secret", "rw/up->..", "rw/inside->ro", "rw/absolute->$TOP/secret")
		must(t, os.Link(top+"/single", top+"/rw/twin"))
		unchanging := func() string { return picture(t, top, "rw") + picture(t, top+"/rw/ro", "") }
		before := unchanging()
		const limit = 64 << 10
		g := start(t, Config{MaxOpenFiles: 8, MaxWriteBytes: limit, Mounts: []Mount{
			{Path: top + "/rw", As: "/rw", Write: true}, {Path: top + "/ro", As: "/ro"},
			{Path: top + "/rw/ro", As: "/rw/ro"}, {Path: top + "/single", As: "/single"},
		}})
		for s := script(calls[:min(len(calls), maxScript)]); len(s) > 0; {
			name, args := s.next(g)
			if _, err := g.try(name, args...); err != nil && abi.CodeOf(err) != abi.Trap {
				t.Fatalf("%s%v: %v", name, args, err)
			}
			seen := string(g.memory[dataAt:][:256]) + strings.Join(g.refusals, "")
			equal(t, "leak by "+name, strings.Contains(seen, "TOP SECRET") || strings.Contains(seen, top), false)
			g.refusals, g.process.call.refusals = nil, nil
		}
		g.process.Close()
		equal(t, "open files", g.process.openFiles, 0)
		equal(t, "outside and read-only", unchanging(), before)
		checkWritable(t, top+"/rw", limit+100)
	})
}

// checkWritable holds the directory to its size, and the links in it to their depth.
func checkWritable(t *testing.T, dir string, room int64) {
	must(t, filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			room -= info.Size()
		}
		if target, _ := os.Readlink(name); target == "../../file" {
			equal(t, "a link's target", filepath.Join(filepath.Dir(name), target), dir+"/file")
		}
		return err
	}))
	equal(t, "within the write limit", room >= 0, true)
}
