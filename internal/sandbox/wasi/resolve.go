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

	// noDir is the descriptor that Go passes with a path under no preopen.
	noDir = math.MaxUint32
)

// resolvedPath is a guest's path with its links and ".." resolved, and the mount
// that it falls in. It is valid only for the WASI call that resolved it.
type resolvedPath struct {
	path  string      // in the guest's tree, free of links
	mount *mount      // nil for a virtual directory, which only leads to mounts
	name  string      // in the mount's root
	info  fs.FileInfo // nil for a virtual directory, and for what does not exist
	fixed bool        // is a mount or leads to one: cannot be moved or removed
	// wantDir is set if the path ended in a slash.
	wantDir bool
}

func (at *resolvedPath) exists() bool { return at.info != nil || at.mount == nil }
func (at *resolvedPath) isDir() bool  { return at.mount == nil || at.info != nil && at.info.IsDir() }
func (at *resolvedPath) isLink() bool { return at.info != nil && at.info.Mode()&fs.ModeSymlink != 0 }

// resolveMode says how to resolve a path.
type resolveMode struct {
	follow     bool // a link at the end of the path
	mayBeNew   bool // the last name need not exist
	willChange bool // affects only the wording of a refusal
}

// step is a name still to be walked. If it is "..", it may not climb above floor.
type step struct{ name, floor string }

// Path is a file as a guest names it.
type Path struct {
	Dir    uint64 // the descriptor of a directory
	Name   string // relative to it
	Follow bool   // a link at the end
}

func (p *Process) resolvePath(asked Path, how resolveMode) (resolvedPath, error) {
	switch {
	case len(asked.Name) > maxPath:
		return resolvedPath{}, errNameTooLong
	case asked.Name == "":
		return resolvedPath{}, errNoEntry
	}
	if err := p.guest.Charge(int64(len(asked.Name))); err != nil {
		return resolvedPath{}, err
	}
	how.follow = asked.Follow
	d := p.descriptor(asked.Dir)
	switch {
	case d == nil && asked.Dir == noDir && len(p.world.mounts) == 0:
		return resolvedPath{}, p.refuseUngranted(path.Join("/", asked.Name), how)
	case d == nil:
		return resolvedPath{}, errBadFile
	case d.kind != kindDir:
		return resolvedPath{}, errNotDir
	case asked.Name[0] == '/':
		return resolvedPath{}, p.refuseEscape(asked.Name)
	}
	return p.resolve(d.path, asked.Name, how)
}

// resolve walks from the top of the tree to directory, and on along name.
func (p *Process) resolve(dir, name string, how resolveMode) (resolvedPath, error) {
	asked := strings.TrimSuffix(dir, "/") + "/" + name
	if !p.call.allowIO {
		return resolvedPath{}, p.refuseStartUp(path.Clean(asked))
	}
	if err := p.guest.Charge(nameCost * int64(2+strings.Count(asked, "/"))); err != nil {
		return resolvedPath{}, err
	}
	top, err := p.enter(resolvedPath{}, "/")
	if err != nil {
		return resolvedPath{}, err
	}
	walk := walk{p: p, asked: asked, how: how, resolved: []resolvedPath{top}, remaining: steps(asked, dir)}
	for len(walk.remaining) > 0 {
		if err := walk.advance(); err != nil {
			return resolvedPath{}, err
		}
	}
	at := walk.resolved[len(walk.resolved)-1]
	at.wantDir = strings.HasSuffix(name, "/")
	switch {
	case !at.exists() && !how.mayBeNew:
		return resolvedPath{}, errNoEntry
	case at.exists() && at.wantDir && !at.isDir():
		return resolvedPath{}, errNotDir
	}
	return at, nil
}

// resolveDescriptor finds what is now at an open descriptor's path.
func (p *Process) resolveDescriptor(d *descriptor) (resolvedPath, error) {
	return p.resolve("/", d.path[1:], resolveMode{})
}

func steps(name, floor string) []step {
	var list []step
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' }) {
		list = append(list, step{part, floor})
	}
	return list
}

// walk is the state of one path's resolution, which goes a name at a time.
type walk struct {
	p         *Process
	asked     string
	how       resolveMode
	resolved  []resolvedPath // from the top to where the walk stands
	remaining []step
	links     int
}

func (w *walk) advance() error {
	here, next := w.resolved[len(w.resolved)-1], w.remaining[0]
	w.remaining = w.remaining[1:]
	switch {
	case !here.exists():
		return errNoEntry
	case !here.isDir():
		return errNotDir
	case next.name == ".":
		return nil
	case next.name == ".." && within(next.floor, here.path):
		return w.p.refuseEscape(w.asked)
	case next.name == "..":
		w.resolved = w.resolved[:len(w.resolved)-1]
		return nil
	case len(w.resolved) > maxDepth:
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
	if at.isLink() && (len(w.remaining) > 0 || w.how.follow) {
		return w.follow(at)
	}
	w.resolved = append(w.resolved, at)
	return nil
}

func (w *walk) follow(link resolvedPath) error {
	if w.links++; w.links > maxLinks {
		return errLoop
	}
	target, err := w.p.readLink(link)
	if err != nil {
		return err
	}
	if err := w.p.guest.Charge(nameCost * int64(1+strings.Count(target, "/")+len(w.remaining))); err != nil {
		return err
	}
	w.remaining = append(steps(target, link.mount.as), w.remaining...)
	return nil
}

// enter looks at one entry of the directory parent.
func (p *Process) enter(parent resolvedPath, guestPath string) (resolvedPath, error) {
	node := p.world.tree[guestPath]
	at := resolvedPath{path: guestPath, fixed: node != nil}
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
		return resolvedPath{}, err
	}
	info, err := p.files(at.mount).Lstat(at.name)
	if err == nil {
		at.info = info
	}
	switch code, _ := asErrno(fromHost(err)); {
	case at.fixed && !isMount && !at.isDir():
		return resolvedPath{path: guestPath, fixed: true}, nil // the way to a mount hides what the host has here
	case code == errNoEntry:
		return at, nil
	case code != 0:
		return resolvedPath{}, code
	case fileType(info) == typeOther, isMount && at.mount.isFile() && !info.Mode().IsRegular():
		return resolvedPath{}, p.refuseSpecial(guestPath)
	}
	return at, nil
}

// chargeFor pays for one operation of os.Root, which opens each directory on the way.
func (p *Process) chargeFor(at resolvedPath) error {
	return p.guest.Charge(systemCost * int64(1+strings.Count(at.name, "/")))
}

// chargeForChange is chargeFor an operation that changes what is at the path.
func (p *Process) chargeForChange(at resolvedPath) error {
	if err := p.guest.Charge(changeCost); err != nil {
		return err
	}
	return p.chargeFor(at)
}

// readLink returns a link's target, unless that would show a path outside its mount.
func (p *Process) readLink(link resolvedPath) (string, error) {
	if err := p.chargeFor(link); err != nil {
		return "", err
	}
	target, err := p.files(link.mount).Readlink(link.name)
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
