package registry_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	goruntime "runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

var soakCalls = flag.Int("soak", 0, "the calls that TestSoak makes; without it, a few and no check of the footprint")

const (
	soakCallers = 64
	soakRounds  = 10
)

// soakCall makes one call of a kind chosen at random. The probe's mark and grow
// answer with whatever earlier calls left on the pages where they plant.
func soakCall(ctx context.Context, reg *registry.Registry, random *rand.Rand) error {
	tool, marker := []string{"fast", "fast", "other"}[random.IntN(3)], 1+random.IntN(1<<30)
	operation, n, want, code := "mark", marker, `{"n":0}`, abi.Code("")
	switch kind := random.IntN(1000); {
	case kind < 150:
		tool, operation, want = "native", "echo", fmt.Sprintf(`{"echo":{"n":%d}}`, marker)
	case kind < 300:
		operation, code = "markAndTrap", abi.Trap
	case kind < 400:
		operation, n, want = "grow", 1+random.IntN(8), `{"n":4}`
	case kind < 430:
		operation, n, code = "grow", 4096, abi.OutOfMemory
	case kind < 460:
		operation, n, want = "table", 1, `{"n":2}` // costs the instance
	case kind < 490:
		tool, operation, code = "thrifty", "markAndSpin", abi.OutOfFuel
	case kind < 495:
		tool, operation, code = "hasty", "markAndSpin", abi.Timeout
	case kind < 500:
		operation, n, code = "descend", 1<<30, abi.Trap
	case kind < 510:
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		time.AfterFunc(time.Duration(random.IntN(1000))*time.Microsecond, cancel)
		operation, code = "markAndSpin", abi.Canceled
	case kind < 540:
		tool = "thrifty"
	case kind < 570:
		tool = "hasty"
	case kind < 670:
		tool, want = "component", `{"result":3}` // after the handles of /data and /
	case kind < 700:
		tool, operation, code = "component", "mark-and-trap", abi.Trap
	}
	output, _, err := reg.CallJSON(ctx, "tool."+tool+"."+operation, fmt.Appendf(nil, `{"n":%d}`, n))
	got := abi.CodeOf(err)
	if tool == "hasty" && got == abi.Timeout {
		return nil // on a busy machine any call may be too slow for it
	}
	if got != code || (code == "" && string(output) != want) {
		return fmt.Errorf("%s.%s(%d) gave %s, %w", tool, operation, n, output, err)
	}
	return nil
}

// footprint is what a leak would raise.
type footprint struct{ residentMiB, addressMiB, goroutines, descriptors int }

func measureFootprint(t *testing.T) footprint {
	debug.FreeOSMemory()
	status, err := os.ReadFile("/proc/self/status")
	descriptors, dirErr := os.ReadDir("/proc/self/fd")
	if err != nil || dirErr != nil {
		t.Fatal(err, dirErr)
	}
	mebibytes := func(field string) int {
		_, rest, _ := strings.Cut(string(status), field)
		kibibytes, _ := strconv.Atoi(strings.Fields(rest)[0])
		return kibibytes >> 10
	}
	return footprint{mebibytes("VmRSS:"), mebibytes("VmSize:"), goruntime.NumGoroutine(), len(descriptors)}
}

func TestSoak(t *testing.T) {
	probe := testenv.Module(t, "probe")
	reg, err := registry.New(registry.Options{
		Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t),
		Limits: registry.Limits{Timeout: time.Hour}, Budget: registry.Budget{Wait: time.Hour},
		Tools: map[string]registry.ToolSpec{
			"fast":    {Module: probe},
			"other":   {Module: probe, Limits: registry.Limits{Memory: 1 << 20}},
			"thrifty": {Module: probe, Limits: registry.Limits{Fuel: 100_000}},
			"hasty":   {Module: probe, Limits: registry.Limits{Timeout: 2 * time.Millisecond}},

			"component": {Module: soakComponent(), Grants: registry.Grants{Files: []registry.Mount{{Path: t.TempDir(), As: "/data"}}}},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reg.Close() }()

	each := (max(*soakCalls, 3000) + soakRounds*soakCallers - 1) / (soakRounds * soakCallers)
	var rounds []footprint
	for round := 0; round < soakRounds && !t.Failed(); round++ {
		var callers sync.WaitGroup
		for caller := range soakCallers {
			callers.Go(func() {
				random := rand.New(rand.NewPCG(uint64(round), uint64(caller)))
				for range each {
					if err := soakCall(t.Context(), reg, random); err != nil {
						t.Error(err)
						return
					}
				}
			})
		}
		if callers.Wait(); *soakCalls > 0 {
			rounds = append(rounds, measureFootprint(t))
			t.Logf("after %d calls: %+v", (round+1)*each*soakCallers, rounds[round])
		}
	}
	if len(rounds) == soakRounds {
		wantFlat(t, rounds)
	}
}

// wantFlat sets the last round against the highest of the first half. The pool
// keeps as many instances as ever ran at once, which wanders a little.
func wantFlat(t *testing.T, rounds []footprint) {
	var peak footprint
	for _, r := range rounds[:len(rounds)/2] {
		peak = footprint{max(peak.residentMiB, r.residentMiB), max(peak.addressMiB, r.addressMiB), max(peak.goroutines, r.goroutines), max(peak.descriptors, r.descriptors)}
	}
	last := rounds[len(rounds)-1]
	if last.residentMiB > peak.residentMiB*5/4 || last.addressMiB > peak.addressMiB*5/4 || last.goroutines > peak.goroutines || last.descriptors > peak.descriptors {
		t.Errorf("the footprint rose from %+v to %+v", peak, last)
	}
}
