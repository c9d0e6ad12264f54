package runtime_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/memory"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/runtime"
)

func TestLittleAddressSpaceIsAtWorstBusy(t *testing.T) {
	// The limit is a whole process's, so the test runs again in one of its own.
	const inChild = "WASMTOOL_TEST_LIMITED"
	if os.Getenv(inChild) == "" {
		child := exec.Command(os.Args[0], "-test.v", "-test.run="+t.Name())
		child.Env = append(os.Environ(), inChild+"=1")
		if output, err := child.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") {
			t.Errorf("%v: %.1000s", err, output)
		}
		return
	}
	limits := runtime.Limits{Timeout: time.Hour, Memory: 2 << 30}
	each := limits.Memory
	if user, ok := testenv.Engine().(engine.AddressSpaceUser); ok {
		each = user.AddressSpace()
	}
	// There is room for the heap's share and two instances, but not for three.
	const unlimited = 1<<63 - 1
	limit := uint64(unlimited - memory.AddressSpaceLeft() + 1<<30 + 3*each - 128<<20)
	if err := unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: limit, Max: limit}); err != nil {
		t.Fatal(err)
	}
	c := newCrowd(t, runtime.Budget{Wait: 50 * time.Millisecond})
	for range 5 { // idle instances give way
		wantN(t, add(t, c.Runtime, runtime.Spec{Limits: limits}), withN("mark", 1), unmarked)
	}
	hog := add(t, c.Runtime, runtime.Spec{Limits: limits, Functions: c.functions()})
	for range 2 {
		goCall(t.Context(), hog, with("relay", "{}"))
		testenv.Receive(t, c.arrived)
	}
	wantFailure(t, hog, withN("mark", 1), abi.Busy, "address space", "ulimit -v")
}
