package wasi

// MakeDirectory makes one directory.
func (p *Process) MakeDirectory(asked Path) error { return p.change(asked, true, p.makeDirectory) }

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

// Remove removes a file, or with dir an empty directory.
func (p *Process) Remove(asked Path, dir bool) error {
	return p.change(asked, false, func(at resolvedPath) error {
		switch {
		case at.isDir() && !dir:
			return errIsDir
		case !at.isDir() && dir:
			return errNotDir
		}
		if err := p.mayUnlink(at); err != nil {
			return err
		}
		return p.remove(at)
	})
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

// ReadLink returns the target of a symbolic link.
func (p *Process) ReadLink(asked Path) (string, error) {
	at, err := p.resolvePath(asked, resolveMode{})
	if err != nil {
		return "", err
	}
	if !at.isLink() {
		return "", errInvalid
	}
	return p.readLink(at)
}
