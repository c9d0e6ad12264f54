package memory

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

func addressSpaceLimit() int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil {
		return math.MaxInt64
	}
	return int64(min(limit.Cur, math.MaxInt64))
}

// AddressSpaceIsLimited reports whether the process is under ulimit -v.
func AddressSpaceIsLimited() bool { return addressSpaceLimit() < math.MaxInt64 }

// AddressSpaceLeft returns how many more bytes the process may map.
func AddressSpaceLeft() int64 {
	var pages int64
	statm, _ := os.ReadFile("/proc/self/statm") // without it, only the limit is known
	_, _ = fmt.Sscan(string(statm), &pages)
	return max(addressSpaceLimit()-pages*int64(os.Getpagesize()), 0)
}
