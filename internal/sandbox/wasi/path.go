package wasi

func pathCreateDirectory(p *Process, args []uint64) error {
	at, err := p.resolveArgument(args[0], args[1], args[2], resolveMode{mayBeNew: true, willChange: true})
	if err != nil {
		return err
	}
	return p.makeDirectory(at)
}

func (p *Process) makeDirectory(at resolvedPath) error {
	if at.exists() || at.fixed {
		return errExists
	}
	if err := p.mayChange(at); err != nil {
		return err
	}
	if err := p.chargeWrite(at.path, entrySize); err != nil {
		return err
	}
	if err := p.chargeForChange(at); err != nil {
		return err
	}
	return fromHost(p.files(at.mount).Mkdir(at.name, 0o777))
}

func pathUnlinkFile(p *Process, args []uint64) error      { return p.removeArgument(args, false) }
func pathRemoveDirectory(p *Process, args []uint64) error { return p.removeArgument(args, true) }

func (p *Process) removeArgument(args []uint64, dir bool) error {
	at, err := p.resolveArgument(args[0], args[1], args[2], resolveMode{willChange: true})
	switch {
	case err != nil:
		return err
	case at.isDir() && !dir:
		return errIsDir
	case !at.isDir() && dir:
		return errNotDir
	}
	if err := p.mayUnlink(at); err != nil {
		return err
	}
	return p.remove(at)
}

func (p *Process) remove(at resolvedPath) error {
	if err := p.chargeForChange(at); err != nil {
		return err
	}
	err := fromHost(p.files(at.mount).Remove(at.name))
	if code, _ := asErrno(err); code == errExists { // how some systems say it
		return errNotEmpty
	}
	return err
}

func pathReadlink(p *Process, args []uint64) error {
	v := p.view()
	out, result := v.bytes(args[3], args[4]), v.bytes(args[5], 4)
	if v.err != nil {
		return v.err
	}
	at, err := p.resolveArgument(args[0], args[1], args[2], resolveMode{})
	if err != nil {
		return err
	}
	if !at.isLink() {
		return errInvalid
	}
	target, err := p.readLink(at)
	if err == nil {
		le.PutUint32(result, uint32(copy(out, target)))
	}
	return err
}
