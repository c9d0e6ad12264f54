package wasm_test

import (
	"os"
	"regexp"
	"runtime/debug"
	"sort"
	"strconv"
	"syscall"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

// BenchmarkCostliest compiles the costliest accepted module of each shape. Run
// it with -benchtime 1x, with and without -tags wasmtime, after a change to an
// engine's version or to the rates in cost.go.
func BenchmarkCostliest(b *testing.B) {
	for _, shape := range wasmgen.Shapes() {
		b.Run(shape.Name, func(b *testing.B) {
			binary := costliest(shape)
			debug.FreeOSMemory()
			if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil { // forgets the peak
				b.Fatal(err)
			}
			seconds, peak := usage(b)
			for b.Loop() {
				compile(b, testenv.Engine(), binary)
			}
			laterSeconds, laterPeak := usage(b)
			b.ReportMetric(float64(len(binary))/1024, "KiB")
			b.ReportMetric((laterSeconds-seconds)/float64(b.N), "cpu-s/op")
			b.ReportMetric(laterPeak-peak, "peak-MiB")
		})
	}
}

func usage(b *testing.B) (userSeconds, peakMiB float64) {
	var used syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &used); err != nil {
		b.Fatal(err)
	}
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		b.Fatal(err)
	}
	peak, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return float64(used.Utime.Nano()) / 1e9, peak / 1024
}

// costliest returns the largest module of the shape that is accepted, to within 2%.
func costliest(shape wasmgen.Shape) []byte {
	refused := func(n int) bool {
		_, err := wasm.Parse(shape.Make(n))
		return err != nil
	}
	low := 1
	for !refused(2 * low) {
		low *= 2
	}
	step := max(low/64, 1)
	return shape.Make(low + step*sort.Search(low/step, func(i int) bool { return refused(low + step*(i+1)) }))
}
