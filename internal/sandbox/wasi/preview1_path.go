package wasi

const (
	lookupFollow = 1

	openCreate    = 1 << 0
	openDirectory = 1 << 1
	openExclusive = 1 << 2
	openTruncate  = 1 << 3

	direntSize = 24
)

// path copies no more of a name than it takes to see that it is too long.
func (v *view) path(dir, lookup, address, length uint64) Path {
	name := v.bytes(address, length)
	return Path{Dir: dir, Name: string(name[:min(len(name), maxPath+1)]), Follow: lookup&lookupFollow != 0}
}

func parseOpenRequest(args []uint64) OpenRequest {
	how, rights := args[4], args[5]
	return OpenRequest{
		Create:    how&openCreate != 0,
		Dir:       how&openDirectory != 0,
		Exclusive: how&openExclusive != 0,
		Truncate:  how&openTruncate != 0,
		Read:      rights&rightRead != 0,
		// Some libraries ask for every right when they open a directory to list it.
		Write: rights&rightWrite != 0 && (how&openDirectory == 0 || rights&rightList == 0),
		flags: uint16(args[7] & flagsAll),
	}
}

func pathOpen(p *Process, args []uint64) error {
	v := p.view()
	result, asked := v.bytes(args[8], 4), v.path(args[0], args[1], args[2], args[3])
	if v.err != nil {
		return v.err
	}
	fd, err := p.Open(asked, parseOpenRequest(args))
	if err == nil {
		le.PutUint32(result, uint32(fd))
	}
	return err
}

// onPath makes the handler of a function that takes only a path.
func onPath(act func(*Process, Path) error) handler {
	return func(p *Process, args []uint64) error {
		v := p.view()
		asked := v.path(args[0], 0, args[1], args[2])
		if v.err != nil {
			return v.err
		}
		return act(p, asked)
	}
}

var (
	pathCreateDirectory = onPath((*Process).MakeDirectory)
	pathUnlinkFile      = onPath(func(p *Process, asked Path) error { return p.Remove(asked, false) })
	pathRemoveDirectory = onPath(func(p *Process, asked Path) error { return p.Remove(asked, true) })
)

func pathRename(p *Process, args []uint64) error {
	v := p.view()
	from, to := v.path(args[0], 0, args[1], args[2]), v.path(args[3], 0, args[4], args[5])
	if v.err != nil {
		return v.err
	}
	return p.Rename(from, to)
}

func pathReadlink(p *Process, args []uint64) error {
	v := p.view()
	out, result, asked := v.bytes(args[3], args[4]), v.bytes(args[5], 4), v.path(args[0], 0, args[1], args[2])
	if v.err != nil {
		return v.err
	}
	target, err := p.ReadLink(asked)
	if err == nil {
		le.PutUint32(result, uint32(copy(out, target)))
	}
	return err
}

func refuseLink(p *Process, _ []uint64) error { return p.RefuseLink() }

func fdReaddir(p *Process, args []uint64) error {
	v := p.view()
	out, result := v.bytes(args[1], args[2]), v.bytes(args[4], 4)
	if v.err != nil {
		return v.err
	}
	cookie := args[3]
	l, err := p.listingAt(args[0], cookie)
	if err != nil {
		return err
	}
	used := 0
	for used < len(out) && (len(l.pending) > 0 || l.dir != nil) {
		if len(l.pending) == 0 {
			if err := p.refill(l); err != nil {
				return err
			}
			continue
		}
		if err := p.guest.Charge(bufferCost); err != nil {
			return err
		}
		if l.position >= cookie {
			n, whole := putDirent(out[used:], l.pending[0], l.position+1)
			if used += n; !whole {
				break // the guest will ask for this one again
			}
		}
		l.pending, l.position = l.pending[1:], l.position+1
	}
	le.PutUint32(result, uint32(used))
	return nil
}

func putDirent(out []byte, e entry, next uint64) (n int, whole bool) {
	var header [direntSize]byte
	le.PutUint64(header[:], next)
	le.PutUint64(header[8:], e.inode)
	le.PutUint32(header[16:], uint32(len(e.name)))
	header[20] = e.filetype
	n = copy(out, header[:])
	n += copy(out[n:], e.name)
	return n, n == direntSize+len(e.name)
}
