package wasi

import (
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	// entrySize is what a new file or directory counts as against MaxWriteBytes.
	entrySize = 4096

	lockRetry = 100 * time.Microsecond
)

func (p *Process) refuseUngranted(guestPath string, how resolveMode) error {
	if !p.call.allowIO {
		return p.refuseStartUp(guestPath)
	}
	if how.willChange && within(guestPath, TmpDir) {
		return p.refuse(errPermission, guestPath, "the tool asked to change %s, which is not granted; give each call its own /tmp with --allow tmp, or grants.tmp in the config")
	}
	if how.willChange {
		return p.refuse(errPermission, guestPath, "the tool asked to change %s, which is not granted; allow it with --allow fs=PATH:%s:rw, or grants.fs in the config",
			printablePath(path.Dir(guestPath)))
	}
	return p.refuse(errNoEntry, guestPath, "the tool asked to read %s, which is not granted; allow it with --allow fs=PATH:%[1]s, or grants.fs in the config")
}

func (p *Process) refuseStartUp(guestPath string) error {
	return p.refuse(errPermission, guestPath, "the tool asked for %s while starting, which no grant allows; it can use files during a call")
}

func (p *Process) refuseEscape(guestPath string) error {
	return p.refuse(errPermission, guestPath, "the tool asked for %s, which leads out of its folder; grant the target itself with --allow fs=PATH:GUESTPATH, or grants.fs in the config")
}

func (p *Process) refuseSpecial(guestPath string) error {
	return p.refuse(errPermission, guestPath, "the tool asked for %s, which is not a regular file or a folder; no grant allows that")
}

// mayChange is the one gate for every change to a file or directory.
func (p *Process) mayChange(at resolvedPath) error {
	if at.mount == nil {
		return p.refuse(errReadOnly, at.path, "the tool asked to change %s, which is not granted; allow it with --allow fs=PATH:%[1]s:rw, or grants.fs in the config")
	}
	if !at.mount.write {
		return p.refuse(errReadOnly, at.path, "the tool asked to change %s, which is read-only; allow it with --allow fs=PATH:%s:rw, or write: true under grants.fs in the config",
			at.mount.as)
	}
	name := foldCase(at.name)
	if slices.ContainsFunc(at.mount.protected, func(protected string) bool { return within(name, protected) }) {
		return p.refuse(errReadOnly, at.path, "the tool asked to change %s, which another grant makes read-only; allow it by adding :rw to that --allow fs=PATH:GUESTPATH, or write: true under grants.fs in the config")
	}
	return nil
}

// mayUnlink says whether what is at a path may be removed, moved or replaced.
func (p *Process) mayUnlink(at resolvedPath) error {
	if err := p.mayChange(at); err != nil {
		return err
	}
	if at.fixed || slices.Contains(at.mount.pinned, foldCase(at.name)) {
		return p.refuse(errBusy, at.path, "the tool asked to move or remove %s, which is a grant or holds one; grant only the folder around it, with --allow fs=PATH:%s:rw or grants.fs in the config",
			printablePath(path.Dir(at.path)))
	}
	return nil
}

// mayRewrite refuses to change a file that has other names, since they may
// lie outside. A file that was granted by itself is meant, whatever its names.
func (p *Process) mayRewrite(at resolvedPath, info fs.FileInfo) error {
	if info.Mode().IsRegular() && !at.mount.isFile() && identityOf(info).links > 1 {
		return p.refuse(errPermission, at.path, "the tool asked to change %s, which has other hard links; grant that file itself with --allow fs=PATH:%[1]s:rw, or grants.fs in the config")
	}
	return nil
}

// chargeWrite counts size bytes against the call's limit, before they are written.
func (p *Process) chargeWrite(guestPath string, size int64) error {
	if size > p.world.maxWriteBytes-p.call.written {
		return p.refuse(errQuota, guestPath, "the tool asked to write to %s past the limit of %s a call; raise limits.fileWrite in the config",
			text.Size(p.world.maxWriteBytes))
	}
	p.call.written += size
	return nil
}

// RefuseLink answers a request to make a link. One that is harmless when made can
// lead elsewhere after a rename, and other programs would follow it.
func (p *Process) RefuseLink() error {
	return p.record(errPermission, refusal{message: "the tool asked to make a link, which no grant allows; it can copy the file"})
}

// withChangeLock makes a change under the world's lock. It waits by sleeping, which
// unlike Lock ends at the deadline.
func (p *Process) withChangeLock(change func() error) error {
	if !p.world.sharesWrites {
		return change()
	}
	for !p.world.changes.TryLock() {
		if err := p.guest.Sleep(lockRetry); err != nil {
			return err
		}
	}
	defer p.world.changes.Unlock()
	return change()
}

// change resolves a path and changes what is there, as one step.
func (p *Process) change(asked Path, mayBeNew bool, apply func(resolvedPath) error) error {
	return p.withChangeLock(func() error {
		at, err := p.resolvePath(asked, resolveMode{mayBeNew: mayBeNew, willChange: true})
		if err != nil {
			return err
		}
		return apply(at)
	})
}
