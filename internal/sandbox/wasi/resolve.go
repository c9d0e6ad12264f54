package wasi

import (
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"strings"
)

const (
	maxPath  = 4096
	maxName  = 255
	maxDepth = 64
	maxLinks = 16

	lookupFollow = 1
	// noFolder is the descriptor that Go passes with a path under no preopen.
	noFolder = math.MaxUint32
)

// place is a resolved path.
type place struct {
	path  string      // in the guest's tree, free of links
	mount *mount      // nil for a bare folder, which only leads to mounts
	name  string      // in the mount's root
	info  fs.FileInfo // nil for a bare folder, and for what does not exist
	fixed bool        // is a mount or leads to one: cannot be moved or removed
	// wantFolder is set if the path ended in a slash.
	wantFolder bool
}

func (at *place) exists() bool   { return at.info != nil || at.mount == nil }
func (at *place) isFolder() bool { return at.mount == nil || at.info != nil && at.info.IsDir() }
func (at *place) isLink() bool   { return at.info != nil && at.info.Mode()&fs.ModeSymlink != 0 }

// mode says how to resolve a path.
type mode struct {
	follow     bool // a link at the end of the path
	mayBeNew   bool // the last name need not exist
	willChange bool // only words the refusal
}

// step is a name still to be walked. If it is "..", it may not climb above floor.
type step struct{ name, floor string }

// resolveArgument resolves the path that a guest gave as address and length.
func (p *Process) resolveArgument(fd, address, length uint64, how mode) (place, error) {
	v := p.view()
	raw := v.bytes(address, length)
	switch {
	case v.err != nil:
		return place{}, v.err
	case length > maxPath:
		return place{}, errNameTooLong
	case length == 0:
		return place{}, errNoEntry
	}
	if err := p.guest.Charge(int64(length)); err != nil {
		return place{}, err
	}
	d := p.descriptor(fd)
	switch {
	case d == nil && fd == noFolder && len(p.world.mounts) == 0:
		return place{}, p.refuseUngranted(path.Join("/", string(raw)), how)
	case d == nil:
		return place{}, errBadFile
	case d.kind != kindFolder:
		return place{}, errNotFolder
	case raw[0] == '/':
		return place{}, p.refuseEscape(string(raw))
	}
	return p.resolve(d.path, string(raw), how)
}

// resolve walks from the top of the tree to folder, and on along name.
func (p *Process) resolve(folder, name string, how mode) (place, error) {
	asked := strings.TrimSuffix(folder, "/") + "/" + name
	if !p.call.allowIO {
		return place{}, p.refuseStartUp(path.Clean(asked))
	}
	top, err := p.enter(place{}, "/")
	if err != nil {
		return place{}, err
	}
	walk := walk{p: p, asked: asked, how: how, trail: []place{top}, ahead: steps(asked, folder)}
	for len(walk.ahead) > 0 {
		if err := walk.advance(); err != nil {
			return place{}, err
		}
	}
	at := walk.trail[len(walk.trail)-1]
	at.wantFolder = strings.HasSuffix(name, "/")
	switch {
	case !at.exists() && !how.mayBeNew:
		return place{}, errNoEntry
	case at.exists() && at.wantFolder && !at.isFolder():
		return place{}, errNotFolder
	}
	return at, nil
}

// resolveDescriptor finds what is now at an open descriptor's path.
func (p *Process) resolveDescriptor(d *descriptor) (place, error) {
	return p.resolve("/", d.path[1:], mode{})
}

func steps(name, floor string) []step {
	var list []step
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' }) {
		list = append(list, step{part, floor})
	}
	return list
}

// walk is a path in the course of being resolved.
type walk struct {
	p     *Process
	asked string
	how   mode
	trail []place // from the top to where the walk stands
	ahead []step
	links int
}

func (w *walk) advance() error {
	here, next := w.trail[len(w.trail)-1], w.ahead[0]
	w.ahead = w.ahead[1:]
	switch {
	case !here.exists():
		return errNoEntry
	case !here.isFolder():
		return errNotFolder
	case next.name == ".":
		return nil
	case next.name == ".." && within(next.floor, here.path):
		return w.p.refuseEscape(w.asked)
	case next.name == "..":
		w.trail = w.trail[:len(w.trail)-1]
		return nil
	case len(w.trail) > maxDepth:
		return errNameTooLong
	}
	if err := checkName(next.name); err != nil {
		return err
	}
	guestPath := path.Join(here.path, next.name)
	if here.mount == nil && w.p.world.tree[guestPath] == nil {
		return w.p.refuseUngranted(path.Clean(w.asked), w.how)
	}
	at, err := w.p.enter(here, guestPath)
	if err != nil {
		return err
	}
	if at.isLink() && (len(w.ahead) > 0 || w.how.follow) {
		return w.follow(at)
	}
	w.trail = append(w.trail, at)
	return nil
}

func (w *walk) follow(link place) error {
	if w.links++; w.links > maxLinks {
		return errLoop
	}
	target, err := w.p.readLink(link)
	if err != nil {
		return err
	}
	w.ahead = append(steps(target, link.mount.as), w.ahead...)
	return nil
}

// enter looks at one entry of the folder parent.
func (p *Process) enter(parent place, guestPath string) (place, error) {
	node := p.world.tree[guestPath]
	at := place{path: guestPath, fixed: node != nil}
	isMount := node != nil && node.mount != nil
	switch {
	case isMount:
		at.mount, at.name = node.mount, node.mount.name
	case parent.mount != nil:
		at.mount, at.name = parent.mount, path.Join(parent.name, path.Base(guestPath))
	default:
		return at, nil
	}
	if err := p.chargeFor(at); err != nil {
		return place{}, err
	}
	info, err := at.mount.root.Lstat(at.name)
	if err == nil {
		at.info = info
	}
	switch code, _ := asErrno(fromHost(err)); {
	case at.fixed && !isMount && !at.isFolder():
		return place{path: guestPath, fixed: true}, nil // the way to a mount hides what the host has here
	case code == errNoEntry:
		return at, nil
	case code != 0:
		return place{}, code
	case fileType(info) == typeOther, isMount && at.mount.isFile() && !info.Mode().IsRegular():
		return place{}, p.refuseSpecial(guestPath)
	}
	return at, nil
}

// chargeFor pays for one operation of os.Root, which opens each folder on the way.
func (p *Process) chargeFor(at place) error {
	return p.guest.Charge(systemCost * int64(1+strings.Count(at.name, "/")))
}

// readLink returns a link's target, unless that would show a path outside its mount.
func (p *Process) readLink(link place) (string, error) {
	if err := p.chargeFor(link); err != nil {
		return "", err
	}
	target, err := link.mount.root.Readlink(link.name)
	if err != nil {
		return "", fromHost(err)
	}
	if isAbsolute(target) || !filepath.IsLocal(filepath.Join(path.Dir(link.name), target)) {
		return "", p.refuseEscape(link.path)
	}
	return filepath.ToSlash(target), nil
}

func isAbsolute(hostPath string) bool {
	return filepath.VolumeName(hostPath) != "" || path.IsAbs(filepath.ToSlash(hostPath))
}

// checkName refuses what the host would not take for one plain name: on
// Windows that includes backslashes, colons and the names of devices.
func checkName(name string) error {
	switch {
	case len(name) > maxName:
		return errNameTooLong
	case strings.ContainsRune(name, 0), strings.ContainsRune(name, filepath.Separator), !filepath.IsLocal(name):
		return errInvalid
	}
	return nil
}
