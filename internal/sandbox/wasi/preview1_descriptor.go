package wasi

const (
	rightRead  = 1 << 1
	rightWrite = 1 << 6
	rightList  = 1 << 14
	rightsAll  = 1<<28 - 1 // all but those of sockets
	// rightsOfFiles are those to seek, tell, allocate and set a size.
	rightsOfFiles = 1<<2 | 1<<5 | 1<<8 | 1<<19 | 1<<22
)

func fdClose(p *Process, args []uint64) error { return p.CloseFile(args[0]) }

// fdRenumber moves a descriptor onto one that is open, so the table never grows.
func fdRenumber(p *Process, args []uint64) error {
	if p.descriptor(args[0]) == nil || p.descriptor(args[1]) == nil {
		return errBadFile
	}
	if args[0] == args[1] {
		return nil
	}
	p.ownTable()
	from, to := p.descriptor(args[0]), p.descriptor(args[1])
	_ = p.release(to) // as dup2 does
	*from, *to = descriptor{}, *from
	return nil
}

// fdFdstatGet gives the standard streams no type, so that no guest takes them
// for a terminal. Directories pass on every right: the C library would otherwise
// open a file for less than was asked, and fail only at the first write.
func fdFdstatGet(p *Process, args []uint64) error {
	v := p.view()
	out := v.bytes(args[1], 24)
	if v.err != nil {
		return v.err
	}
	d := p.descriptor(args[0])
	if d == nil {
		return errBadFile
	}
	clear(out)
	rights := uint64(rightsAll &^ (rightRead | rightWrite | rightList))
	if d.readable || d.kind == kindStdin {
		rights |= rightRead
	}
	if d.writable || d.kind == kindStdout || d.kind == kindStderr {
		rights |= rightWrite
	}
	if d.kind == kindFile {
		out[0] = typeFile
	}
	if d.kind == kindDir {
		out[0] = typeDirectory
		rights = rights&^rightsOfFiles | rightList
		le.PutUint64(out[16:], rightsAll)
	}
	le.PutUint16(out[2:], d.flags)
	le.PutUint64(out[8:], rights)
	return nil
}

func fdFdstatSetFlags(p *Process, args []uint64) error {
	d, flags := p.descriptor(args[0]), uint16(args[1])
	switch {
	case d == nil:
		return errBadFile
	case args[1] > flagsAll:
		return errInvalid
	case d.flags == flags:
		return nil
	case d.kind == kindFile && (d.flags^flags)&flagsSync != 0:
		return errUnsupported // fixed when the host's file was opened
	}
	p.ownTable()
	if d = p.descriptor(args[0]); d.hostAppends && flags&flagAppend == 0 {
		if err := p.stopAppending(d); err != nil {
			return err
		}
	}
	d.flags = flags
	return nil
}

func fdPrestatGet(p *Process, args []uint64) error {
	v := p.view()
	out := v.bytes(args[1], 8)
	if v.err != nil {
		return v.err
	}
	d := p.descriptor(args[0])
	if d == nil || d.preopen == "" {
		return errBadFile
	}
	le.PutUint32(out, 0) // a directory
	le.PutUint32(out[4:], uint32(len(d.preopen)))
	return nil
}

func fdPrestatDirName(p *Process, args []uint64) error {
	v := p.view()
	out := v.bytes(args[1], args[2])
	if v.err != nil {
		return v.err
	}
	d := p.descriptor(args[0])
	if d == nil || d.preopen == "" {
		return errBadFile
	}
	if len(out) < len(d.preopen) {
		return errNameTooLong
	}
	copy(out, d.preopen)
	return nil
}
