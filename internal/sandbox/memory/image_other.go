//go:build !linux

package memory

import "errors"

// TracksPages reports whether the system can say which pages were written.
func TracksPages() bool { return false }

func captureShared([]byte) (Image, error) { return nil, errors.ErrUnsupported }

// PlanPages is a hint that only Linux takes.
func PlanPages(_ []byte, _, _, _ int) {}

// AddressSpaceIsLimited is false, since only Linux enforces ulimit -v.
func AddressSpaceIsLimited() bool { return false }

// AddressSpaceLeft is of use only under such a limit.
func AddressSpaceLeft() int64 { return 0 }
