package wasi

import (
	"hash/fnv"
	"io/fs"
	"math"
	"time"
)

const (
	typeOther     = 0
	typeDirectory = 3
	typeFile      = 4
	typeLink      = 7

	filestatSize = 64
)

// fileIdentity is a file's device, inode and link count, which fs.FileInfo leaves
// to each system. Zero means not known.
type fileIdentity struct{ device, inode, links uint64 }

func fileType(info fs.FileInfo) byte {
	switch mode := info.Mode(); {
	case mode.IsRegular():
		return typeFile
	case mode&fs.ModeSymlink != 0:
		return typeLink
	case mode.IsDir():
		return typeDirectory
	}
	return typeOther
}

// identify returns the type and identity of a file, or of a virtual directory if
// info is nil. Where the host has no inode number, the path stands in.
func identify(guestPath string, info fs.FileInfo) (byte, fileIdentity) {
	filetype, found := byte(typeDirectory), fileIdentity{}
	if info != nil {
		filetype, found = fileType(info), identityOf(info)
	}
	if inTmp, ok := info.(tmpInfo); ok {
		found = fileIdentity{inode: inTmp.node.inode, links: 1}
	}
	if found.inode == 0 {
		hash := fnv.New64a()
		hash.Write([]byte(guestPath))
		found = fileIdentity{inode: hash.Sum64(), links: 1}
	}
	return filetype, found
}

// putFilestat gives the time of the last change for all three times.
func putFilestat(out []byte, guestPath string, info fs.FileInfo) {
	filetype, found := identify(guestPath, info)
	clear(out)
	le.PutUint64(out, found.device)
	le.PutUint64(out[8:], found.inode)
	out[16] = filetype
	le.PutUint64(out[24:], found.links)
	if info == nil {
		return
	}
	le.PutUint64(out[32:], uint64(info.Size()))
	for offset := 40; offset < filestatSize; offset += 8 {
		le.PutUint64(out[offset:], uint64(max(info.ModTime().UnixNano(), 0)))
	}
}

func pathFilestatGet(p *Process, args []uint64) error {
	v := p.view()
	out := v.bytes(args[4], filestatSize)
	if v.err != nil {
		return v.err
	}
	at, err := p.resolveArgument(args[0], args[2], args[3], resolveMode{follow: args[1]&lookupFollow != 0})
	if err == nil {
		putFilestat(out, at.path, at.info)
	}
	return err
}

func fdFilestatGet(p *Process, args []uint64) error {
	v := p.view()
	out := v.bytes(args[1], filestatSize)
	if v.err != nil {
		return v.err
	}
	d := p.descriptor(args[0])
	if d == nil {
		return errBadFile
	}
	if d.kind < kindFile {
		clear(out)
		return nil
	}
	info, err := p.stat(d)
	if err == nil {
		putFilestat(out, d.path, info)
	}
	return err
}

func (p *Process) stat(d *descriptor) (fs.FileInfo, error) {
	if d.kind == kindDir {
		at, err := p.resolveDescriptor(d)
		return at.info, err
	}
	if err := p.guest.Charge(systemCost); err != nil {
		return nil, err
	}
	info, err := d.file.Stat()
	return info, fromHost(err)
}

func pathFilestatSetTimes(p *Process, args []uint64) error {
	at, err := p.resolveArgument(args[0], args[2], args[3], resolveMode{follow: args[1]&lookupFollow != 0, willChange: true})
	if err != nil {
		return err
	}
	return p.setTimes(at, args[4], args[5], args[6])
}

// fdFilestatSetTimes goes by the descriptor's path, as package os has no other way.
func fdFilestatSetTimes(p *Process, args []uint64) error {
	d := p.descriptor(args[0])
	if d == nil || d.kind < kindFile {
		return errBadFile
	}
	at, err := p.resolveDescriptor(d)
	if err != nil {
		return err
	}
	if d.kind == kindFile {
		if info, err := d.file.Stat(); err != nil || !sameFile(info, at.info) {
			return errNoEntry
		}
	}
	return p.setTimes(at, args[1], args[2], args[3])
}

func (p *Process) setTimes(at resolvedPath, access, change, flags uint64) error {
	if err := p.mayChange(at); err != nil {
		return err
	}
	if err := p.mayRewrite(at, at.info); err != nil {
		return err
	}
	accessed, accessOK := timeToSet(access, flags&3)
	changed, changeOK := timeToSet(change, flags>>2)
	switch {
	case !accessOK || !changeOK:
		return errInvalid
	case at.isLink():
		return errUnsupported
	}
	if err := p.chargeForChange(at); err != nil {
		return err
	}
	return fromHost(p.files(at.mount).Chtimes(at.name, accessed, changed))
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
