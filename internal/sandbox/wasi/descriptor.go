package wasi

import "slices"

// kind says what a file descriptor refers to.
type kind uint8

const (
	kindClosed kind = iota
	kindStdin
	kindStdout
	kindStderr
	kindFile
	kindDir
)

const (
	flagAppend = 1 << 0
	flagsSync  = 1<<1 | 1<<3 | 1<<4
	flagsAll   = 1<<5 - 1
)

// descriptor is an entry in a process's table of file descriptors. It owns its
// file and its listing, which Process.release closes. The zero descriptor is a
// free entry.
type descriptor struct {
	kind  kind
	flags uint16
	path  string // in the guest's tree, free of links

	file               openFile
	readable, writable bool
	hostAppends        bool // the host's file is open for appending
	inTmp              bool // it ends with the call

	preopen string // the name of a directory that the guest starts with
	listing *listing

	serial uint32 // tells it from earlier ones with the same number
	shares int    // the uses beside the first: see Process.Share
}

func (d *descriptor) openedByGuest() bool { return d.kind >= kindFile && d.preopen == "" }

// ownTable must come before taking a descriptor in order to change it.
func (p *Process) ownTable() {
	if !p.ownsTable {
		p.descriptors, p.ownsTable = slices.Clone(p.descriptors), true
	}
}

func (p *Process) release(d *descriptor) (err error) {
	if d.openedByGuest() {
		p.openFiles--
	}
	if d.file != nil {
		err = fromHost(d.file.Close())
	}
	d.listing.close()
	*d = descriptor{}
	return err
}

// descriptor returns nil if fd is not open. The low half of fd is the number that
// preview 1 knows. If the high half holds a serial, a later file that was given the
// same number does not count.
func (p *Process) descriptor(fd uint64) *descriptor {
	number, serial := uint32(fd), uint32(fd>>32)
	if uint64(number) >= uint64(len(p.descriptors)) {
		return nil
	}
	if d := &p.descriptors[number]; d.kind != kindClosed && (serial == 0 || serial == d.serial) {
		return d
	}
	return nil
}

// install gives d the lowest free number.
func (p *Process) install(d descriptor) uint64 {
	p.ownTable()
	p.openFiles++
	p.opened++
	d.serial = p.opened
	number := slices.IndexFunc(p.descriptors, func(d descriptor) bool { return d.kind == kindClosed })
	if number < 0 {
		number, p.descriptors = len(p.descriptors), append(p.descriptors, descriptor{})
	}
	p.descriptors[number] = d
	return uint64(d.serial)<<32 | uint64(number)
}

// Share keeps a file open for one more [Process.CloseFile], if it can be written, or else read.
func (p *Process) Share(fd uint64, write bool) error {
	d, err := p.file(fd)
	switch {
	case err != nil:
		return err
	case write && !d.writable, !write && !d.readable:
		return errBadFile
	}
	d.shares++
	return nil
}

// CloseFile ends one use of a descriptor.
func (p *Process) CloseFile(fd uint64) error {
	if p.descriptor(fd) == nil {
		return errBadFile
	}
	p.ownTable()
	d := p.descriptor(fd)
	if d.shares--; d.shares >= 0 {
		return nil
	}
	return p.release(d)
}

// Mode returns how a descriptor is open: Dir, Read, Write and Sync. Unlike
// [Process.Stat], it works during start-up.
func (p *Process) Mode(fd uint64) (OpenRequest, error) {
	d := p.descriptor(fd)
	if d == nil {
		return OpenRequest{}, errBadFile
	}
	return OpenRequest{Dir: d.kind == kindDir, Read: d.readable, Write: d.writable, Sync: d.flags&flagsSync != 0}, nil
}

// Preopens yields the descriptor and the name of each directory that a guest starts with.
func (p *Process) Preopens(yield func(fd uint64, name string) bool) {
	for fd, d := range p.world.descriptors {
		if d.preopen != "" && !yield(uint64(fd), d.preopen) {
			return
		}
	}
}
