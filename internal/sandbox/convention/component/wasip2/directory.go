package wasip2

import (
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

func pathIn(dir uint64, name wit.Value) wasi.Path { return wasi.Path{Dir: dir, Name: name.(string)} }

// pathWithFlags reads the arguments path-flags and path.
func pathWithFlags(dir uint64, args []wit.Value) wasi.Path {
	return wasi.Path{Dir: dir, Name: args[1].(string), Follow: args[0].(uint64)&1 != 0}
}

func openAt(p *wasi.Process, dir uint64, args []wit.Value) (wit.Value, error) {
	how, flags := args[2].(uint64), args[3].(uint64)
	fd, err := p.Open(pathWithFlags(dir, args), wasi.OpenRequest{
		Create: how&openCreate != 0, Dir: how&openDirectory != 0, Exclusive: how&openExclusive != 0, Truncate: how&openTruncate != 0,
		Read: flags&flagRead != 0, Sync: flags&flagsSync != 0,
		// Some libraries ask for every right when they open a directory to list it.
		Write: flags&flagWrite != 0 && (how&openDirectory == 0 || flags&flagRead == 0),
	})
	return descriptor{fd: fd}, err
}

func readDirectory(p *wasi.Process, dir uint64, _ []wit.Value) (wit.Value, error) {
	fd, err := p.OpenListing(dir)
	return descriptor{fd: fd}, err
}

func nextEntry(p *wasi.Process, listing uint64, _ []wit.Value) (wit.Value, error) {
	name, filetype, err := p.NextEntry(listing)
	if name == "" {
		return none, err
	}
	return wit.Some([]wit.Value{descriptorType(wasi.TypeName(filetype)), unicode(name)}), err
}

func createDirectory(p *wasi.Process, dir uint64, args []wit.Value) (wit.Value, error) {
	return nil, p.MakeDirectory(pathIn(dir, args[0]))
}

func remove(isDir bool) fileCall {
	return func(p *wasi.Process, dir uint64, args []wit.Value) (wit.Value, error) {
		return nil, p.Remove(pathIn(dir, args[0]), isDir)
	}
}

func rename(p *wasi.Process, dir uint64, args []wit.Value) (wit.Value, error) {
	return nil, p.Rename(pathIn(dir, args[0]), pathIn(args[1].(descriptor).fd, args[2]))
}

func readLink(p *wasi.Process, dir uint64, args []wit.Value) (wit.Value, error) {
	target, err := p.ReadLink(pathIn(dir, args[0]))
	return unicode(target), err
}

func refuseLink(p *wasi.Process, _ uint64, _ []wit.Value) (wit.Value, error) {
	return nil, p.RefuseLink()
}
