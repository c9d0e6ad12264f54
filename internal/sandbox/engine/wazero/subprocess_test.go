package wazero

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
)

// TestMain lets the test binary stand in for the command's subprocess. It leaves a
// file to show that it ran.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "subprocess" {
		if err := os.WriteFile(os.Args[3], nil, 0o600); err != nil || os.Args[2] == "crashes" {
			panic("a worker failed")
		}
		if os.Args[2] == "babbles" {
			fmt.Print(strings.Repeat("nonsense", 10))
		} else if ServeSubprocess(os.Stdin, os.Stdout) != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func TestALargeModuleCompilesWhateverItsSubprocessDoes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	large := probeSource
	// A custom section of 2^18 bytes, named "x".
	large.Binary = []byte(probeModule + "\x00\x80\x80\x10\x01x" + strings.Repeat("-", minSubprocessBytes-2))
	for _, behaviour := range []string{"works", "crashes", "babbles"} {
		ran := filepath.Join(t.TempDir(), "ran")
		e := Engine{Subprocess: []string{os.Args[0], "subprocess", behaviour, ran}}
		if native := e.compileInSubprocess(large.Binary); (native == nil) != (behaviour == "crashes") {
			t.Errorf("%s: got %d bytes", behaviour, len(native))
		}
		m, _, err := e.Compile(large)
		if _, missing := os.Stat(ran); err != nil || missing != nil {
			t.Fatal(behaviour, err, missing)
		}
		i, err := m.Instantiate(nil, engine.PageSize)
		stack := []uint64{0}
		if err != nil || i.Call(exportPages, stack) != nil || stack[0] != 1 {
			t.Errorf("%s: got %v and %d pages", behaviour, err, stack[0])
		}
		i.Close()
		m.Close()
	}
}
