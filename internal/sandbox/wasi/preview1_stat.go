package wasi

import (
	"math"
	"time"
)

const filestatSize = 64

func putFilestat(out []byte, info FileInfo) {
	for n, field := range [...]uint64{info.Device, info.Inode, uint64(info.Type), info.Links, info.Size, info.Changed, info.Changed, info.Changed} {
		le.PutUint64(out[8*n:], field)
	}
}

func pathFilestatGet(p *Process, args []uint64) error {
	v := p.view()
	out, asked := v.bytes(args[4], filestatSize), v.path(args[0], args[1], args[2], args[3])
	if v.err != nil {
		return v.err
	}
	info, err := p.StatAt(asked)
	if err == nil {
		putFilestat(out, info)
	}
	return err
}

func fdFilestatGet(p *Process, args []uint64) error {
	v := p.view()
	out := v.bytes(args[1], filestatSize)
	if v.err != nil {
		return v.err
	}
	info, err := p.Stat(args[0])
	if err == nil {
		putFilestat(out, info)
	}
	return err
}

func pathFilestatSetTimes(p *Process, args []uint64) error {
	v := p.view()
	asked := v.path(args[0], args[1], args[2], args[3])
	if v.err != nil {
		return v.err
	}
	accessed, changed, ok := timesToSet(args[4:])
	if !ok {
		return errInvalid
	}
	return p.SetTimesAt(asked, accessed, changed)
}

func fdFilestatSetTimes(p *Process, args []uint64) error {
	accessed, changed, ok := timesToSet(args[1:])
	if !ok {
		return errInvalid
	}
	return p.SetTimes(args[0], accessed, changed)
}

// timesToSet reads two times and their flags.
func timesToSet(args []uint64) (accessed, changed time.Time, ok bool) {
	accessed, accessOK := timeToSet(args[0], args[2]&3)
	changed, changeOK := timeToSet(args[1], args[2]>>2)
	return accessed, changed, accessOK && changeOK
}

// timeToSet reads a pair of flags: 1 for the given time, 2 for now. The zero
// time leaves a file's time as it is.
func timeToSet(nanoseconds, flags uint64) (time.Time, bool) {
	switch flags {
	case 1:
		return time.Unix(0, int64(min(nanoseconds, math.MaxInt64))), true
	case 2:
		return time.Now(), true
	}
	return time.Time{}, flags == 0
}
