package wasi

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Rename moves a file or a directory within its mount.
func (p *Process) Rename(from, to Path) error {
	return p.change(from, false, func(at resolvedPath) error { return p.rename(at, to) })
}

func (p *Process) rename(from resolvedPath, target Path) error {
	to, err := p.resolvePath(target, resolveMode{mayBeNew: true, willChange: true})
	if err != nil {
		return err
	}
	if err := p.checkRename(from, to); err != nil || from.path == to.path {
		return err
	}
	// POSIX lets a directory replace an empty one; os.Root does not.
	if to.isDir() && !sameFile(from.info, to.info) {
		if err := p.remove(to); err != nil {
			return err
		}
	}
	if err := p.chargeForChange(to); err != nil {
		return err
	}
	if err := p.files(from.mount).Rename(from.name, to.name); err != nil {
		return fromHost(err)
	}
	p.movePaths(from.path, to.path)
	return nil
}

func (p *Process) checkRename(from, to resolvedPath) error {
	for _, at := range []resolvedPath{from, to} {
		if err := p.mayUnlink(at); err != nil {
			return err
		}
	}
	switch {
	case from.mount != to.mount:
		return errCrossDevice
	case from.isLink():
		return p.refuseMovingLink(from.path)
	case !from.isDir() && to.isDir():
		return errIsDir
	case from.isDir() && to.exists() && !to.isDir(), !from.isDir() && to.wantDir:
		return errNotDir
	case !from.isDir(), from.path == to.path:
		return nil
	case within(to.path, from.path):
		return errInvalid
	}
	return p.checkMovable(from, 0, maxDepth-strings.Count(to.path, "/"))
}

func (p *Process) refuseMovingLink(guestPath string) error {
	return p.refuse(errPermission, guestPath, "the tool asked to move the symbolic link %s, which could then lead elsewhere; no grant allows that")
}

// checkMovable searches a directory that is about to be renamed, or one that lies
// depth levels inside it, for links that lead out of it. The new name may be on
// the way to another tool's grant, whose next opening would follow them.
// It also keeps moves from building a tree deeper than any path can reach.
func (p *Process) checkMovable(at resolvedPath, depth, room int) error {
	dir, err := p.openDir(at)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	for {
		batch, err := p.readBatch(dir)
		if err != nil || len(batch) == 0 {
			return err
		}
		if depth >= room {
			return errNameTooLong
		}
		for _, info := range batch {
			switch child := at.child(info); {
			case child.isLink():
				err = p.checkMovableLink(child, depth)
			case child.isDir():
				err = p.checkMovable(child, depth+1, room)
			}
			if err != nil {
				return err
			}
		}
	}
}

func (at *resolvedPath) child(info fs.FileInfo) resolvedPath {
	return resolvedPath{path: path.Join(at.path, info.Name()), mount: at.mount, name: path.Join(at.name, info.Name()), info: info}
}

// checkMovableLink accepts a relative link that climbs no more than depth levels
// and does so first: after a name, which may be a link itself, there is no
// telling where ".." leads.
func (p *Process) checkMovableLink(link resolvedPath, depth int) error {
	if err := p.chargeFor(link); err != nil {
		return err
	}
	target, err := p.files(link.mount).Readlink(link.name)
	if err != nil {
		return fromHost(err)
	}
	names := strings.Split(filepath.ToSlash(target), "/")
	for ; depth > 0 && len(names) > 0 && names[0] == ".."; depth-- {
		names = names[1:]
	}
	if isAbsolute(target) || slices.Contains(names, "..") {
		return p.refuseMovingLink(link.path)
	}
	return nil
}

// movePaths lets the process's descriptors follow what it has renamed.
func (p *Process) movePaths(from, to string) {
	p.ownTable()
	for i := range p.descriptors {
		if d := &p.descriptors[i]; within(d.path, from) {
			d.path = to + d.path[len(from):]
		}
	}
}
