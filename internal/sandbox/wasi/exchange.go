package wasi

import (
	"errors"
	"io"
	"path"

	"github.com/wasmtool/wasmtool/abi"
)

// WriteFile gives the call a file, with the directories above it, under the same
// guards and limits as if the guest had written it. The path is clean and absolute.
func (p *Process) WriteFile(guestPath string, data []byte) error {
	p.call.function = "path_open"
	err := p.withChangeLock(func() error { return p.writeWhole(guestPath, data) })
	switch code, _ := asErrno(err); code {
	case 0:
		return err
	case errQuota:
		return abi.Errorf(abi.TooLarge, "the input file %s is over the limit on writing; send less, or raise limits.fileWrite in the config", guestPath)
	case errNoSpace:
		return abi.Errorf(abi.TooLarge, "the input file %s does not fit in the tool's memory; send less, or raise limits.memory in the config", guestPath)
	}
	return abi.Errorf(abi.Denied, "the input file %s cannot be written (%v); see that no other grant or file has that path", guestPath, err)
}

func (p *Process) writeWhole(guestPath string, data []byte) error {
	if err := p.makeParents(guestPath); err != nil {
		return err
	}
	d, err := p.openWhole(guestPath, OpenRequest{Create: true, Truncate: true, Write: true})
	if err != nil {
		return err
	}
	defer func() { _ = d.file.Close() }()
	if err := p.chargeWrite(guestPath, int64(len(data))); err != nil {
		return err
	}
	_, err = p.inChunks(data, systemCost, func(chunk []byte) (int, error) {
		n, err := d.file.Write(chunk)
		return n, fromHost(err)
	})
	return err
}

func (p *Process) makeParents(guestPath string) error {
	dir := path.Dir(guestPath)
	if dir == "/" {
		return nil
	}
	if err := p.makeParents(dir); err != nil {
		return err
	}
	at, err := p.resolve("/", dir[1:], resolveMode{mayBeNew: true, willChange: true})
	if err != nil || at.exists() {
		return err
	}
	return p.makeDirectory(at)
}

// ReadFile copies a file that the guest can see to out, and reports whether there
// was one. The path is clean and absolute.
func (p *Process) ReadFile(guestPath string, out io.Writer) (found bool, _ error) {
	p.call.function = "path_open"
	d, err := p.openWhole(guestPath, OpenRequest{Read: true})
	if _, forGuest := asErrno(err); forGuest {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer func() { _ = d.file.Close() }()
	for chunk := make([]byte, chunkSize); ; {
		n, readErr := d.file.Read(chunk)
		if err := p.guest.Charge(systemCost + int64(n)); err != nil {
			return false, err
		}
		if _, err := out.Write(chunk[:n]); err != nil {
			return false, err
		}
		if readErr != nil {
			if errors.Is(readErr, io.EOF) {
				return true, nil
			}
			return false, abi.Errorf(abi.Unavailable, "the file %s cannot be read (%v)", guestPath, fromHost(readErr))
		}
	}
}

// openWhole opens a regular file for the host, outside the table of descriptors.
func (p *Process) openWhole(guestPath string, o OpenRequest) (descriptor, error) {
	at, err := p.resolve("/", guestPath[1:], resolveMode{follow: true, mayBeNew: o.Create, willChange: o.changes()})
	if err != nil {
		return descriptor{}, err
	}
	o.uncounted = true
	d, err := p.open(at, o)
	if err == nil && d.kind != kindFile {
		err = errIsDir
	}
	return d, err
}
