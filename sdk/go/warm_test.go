package tool

import (
	"runtime"
	"testing"
)

var garbage []byte

func TestAWarmUpLeavesNoCollectionDue(t *testing.T) {
	defer func(saved []func(*Call)) { warmUps = saved }(warmUps)
	var stats runtime.MemStats
	WarmUp(func(*Call) {
		runtime.GC()
		for runtime.ReadMemStats(&stats); stats.HeapAlloc < stats.NextGC/10*6; runtime.ReadMemStats(&stats) {
			garbage = make([]byte, 64<<10)
		}
	})
	warmUp()
	before := stats.NumGC
	if runtime.ReadMemStats(&stats); stats.NumGC == before {
		t.Errorf("the heap is left at %d bytes, with a collection due at %d", stats.HeapAlloc, stats.NextGC)
	}
}
