package wasip2

import (
	"math"
	"sync"
	"time"

	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

var fileTypes = sync.OnceValue(func() wit.Scope {
	return clockTypes.With("wasi:filesystem/types", `
		resource descriptor; resource directory-entry-stream;
		enum descriptor-type { unknown, block-device, character-device, directory, fifo, symbolic-link, regular-file, socket }
		flags descriptor-flags { read, write, file-integrity-sync, data-integrity-sync, requested-write-sync, mutate-directory }
		flags path-flags { symlink-follow }
		flags open-flags { create, directory, exclusive, truncate }
		record stat {
			type: descriptor-type, link-count: u64, size: u64, data-access-timestamp: option<datetime>,
			data-modification-timestamp: option<datetime>, status-change-timestamp: option<datetime> }
		variant new-timestamp { no-change, now, timestamp(datetime) }
		record directory-entry { type: descriptor-type, name: string }
		enum error-code {
			access, would-block, already, bad-descriptor, busy, deadlock, quota, exist, file-too-large, illegal-byte-sequence,
			in-progress, interrupted, invalid, io, is-directory, loop, too-many-links, message-size, name-too-long, no-device,
			no-entry, no-lock, insufficient-memory, insufficient-space, not-directory, not-empty, not-recoverable, unsupported,
			no-tty, no-such-device, overflow, not-permitted, pipe, read-only, invalid-seek, text-file-busy, cross-device }
		enum advice { normal, sequential, random, will-need, dont-need, no-reuse }
		record hash { lower: u64, upper: u64 }
		type status = result<_, error-code>;`)
})

// The bits of descriptor-flags, and then of open-flags.
const (
	flagRead   = 1 << 0
	flagWrite  = 1 << 1
	flagsSync  = 1<<2 | 1<<3 | 1<<4
	flagMutate = 1 << 5

	openCreate    = 1 << 0
	openDirectory = 1 << 1
	openExclusive = 1 << 2
	openTruncate  = 1 << 3
)

// descriptor is a file, a directory or a listing that the WASI process holds open.
type descriptor struct {
	fd uint64
	// preopened directories stay open, since a guest may ask for them many times.
	preopened bool
}

// Drop implements Dropper. Nothing is buffered, so a failure to close loses nothing.
func (d descriptor) Drop(h *Host) error {
	if !d.preopened {
		_ = h.process().CloseFile(d.fd)
	}
	return nil
}

// fileCall is a method of a descriptor. Its args leave that out.
type fileCall func(p *wasi.Process, fd uint64, args []wit.Value) (wit.Value, error)

// onFile turns the outcome of a method into a result with an error-code.
func onFile(method fileCall) call {
	return func(h *Host, args []wit.Value) (wit.Value, error) {
		value, err := method(h.process(), args[0].(descriptor).fd, args[1:])
		if name := wasi.ErrorName(err); name != "" {
			return failure(fileError(name)), nil
		}
		return success(value), err
	}
}

func fileError(name string) wit.Case { return fileTypes().Type("error-code").Case(name, nil) }

func addFilesystem(all map[string]Interface) {
	const times = "data-access-timestamp: new-timestamp, data-modification-timestamp: new-timestamp"
	calls := Calls{
		"descriptor.is-same-object(other: borrow<descriptor>) -> bool":                                 isSameObject,
		"directory-entry-stream.read-directory-entry() -> result<option<directory-entry>, error-code>": onFile(nextEntry),
		"filesystem-error-code(err: borrow<error>) -> option<error-code>": func(_ *Host, args []wit.Value) (wit.Value, error) {
			return wit.Some(fileError(string(args[0].(streamError)))), nil
		},
	}
	for declaration, method := range map[string]fileCall{
		"read-via-stream(offset: u64) -> result<input-stream, error-code>":            readViaStream,
		"write-via-stream(offset: u64) -> result<output-stream, error-code>":          writeViaStream,
		"append-via-stream() -> result<output-stream, error-code>":                    appendViaStream,
		"read(length: u64, offset: u64) -> result<tuple<list<u8>, bool>, error-code>": readAt,
		"write(buffer: list<u8>, offset: u64) -> result<u64, error-code>":             writeAt,
		"advise(offset: u64, length: u64, advice: advice) -> status":                  advise,
		"sync() -> status":              syncFile,
		"sync-data() -> status":         syncFile,
		"set-size(size: u64) -> status": setSize,

		"get-flags() -> result<descriptor-flags, error-code>":                                getFlags,
		"get-type() -> result<descriptor-type, error-code>":                                  getType,
		"stat() -> result<stat, error-code>":                                                 describe(statValue),
		"stat-at(path-flags: path-flags, path: string) -> result<stat, error-code>":          describe(statValue),
		"metadata-hash() -> result<hash, error-code>":                                        describe(hashValue),
		"metadata-hash-at(path-flags: path-flags, path: string) -> result<hash, error-code>": describe(hashValue),
		"set-times(" + times + ") -> status":                                                 setTimes,
		"set-times-at(path-flags: path-flags, path: string, " + times + ") -> status":        setTimesAt,

		"open-at(path-flags: path-flags, path: string, open-flags: open-flags, flags: descriptor-flags) -> result<descriptor, error-code>": openAt,
		"link-at(old-path-flags: path-flags, old-path: string, new-descriptor: borrow<descriptor>, new-path: string) -> status":            refuseLink,

		"read-directory() -> result<directory-entry-stream, error-code>":                              readDirectory,
		"create-directory-at(path: string) -> status":                                                 createDirectory,
		"remove-directory-at(path: string) -> status":                                                 remove(true),
		"unlink-file-at(path: string) -> status":                                                      remove(false),
		"rename-at(old-path: string, new-descriptor: borrow<descriptor>, new-path: string) -> status": rename,
		"symlink-at(old-path: string, new-path: string) -> status":                                    refuseLink,
		"readlink-at(path: string) -> result<string, error-code>":                                     readLink,
	} {
		calls["descriptor."+declaration] = onFile(method)
	}
	all["wasi:filesystem/types"] = Define(fileTypes(), calls)
	all["wasi:filesystem/preopens"] = Define(fileTypes(), Calls{"get-directories() -> list<tuple<descriptor, string>>": getDirectories})
}

func getDirectories(h *Host, _ []wit.Value) (wit.Value, error) {
	var list []wit.Value
	for fd, name := range h.process().Preopens {
		list = append(list, []wit.Value{descriptor{fd: fd, preopened: true}, unicode(name)})
	}
	return list, nil
}

// getFlags calls every directory changeable. The grants decide that, for each path.
func getFlags(p *wasi.Process, fd uint64, _ []wit.Value) (wit.Value, error) {
	mode, err := p.Mode(fd)
	var flags uint64
	for flag, set := range map[uint64]bool{flagRead: mode.Read || mode.Dir, flagWrite: mode.Write, flagsSync: mode.Sync, flagMutate: mode.Dir} {
		if set {
			flags |= flag
		}
	}
	return flags, err
}

func getType(p *wasi.Process, fd uint64, _ []wit.Value) (wit.Value, error) {
	mode, err := p.Mode(fd)
	if mode.Dir {
		return descriptorType("directory"), err
	}
	return descriptorType("regular-file"), err
}

func descriptorType(name string) wit.Case { return fileTypes().Type("descriptor-type").Case(name, nil) }

// describe serves a method that takes either no arguments or a path with its flags.
func describe(as func(wasi.FileInfo) wit.Value) fileCall {
	return func(p *wasi.Process, fd uint64, args []wit.Value) (wit.Value, error) {
		if len(args) == 0 {
			info, err := p.Stat(fd)
			return as(info), err
		}
		info, err := p.StatAt(pathWithFlags(fd, args))
		return as(info), err
	}
}

func statValue(info wasi.FileInfo) wit.Value {
	changed := wit.Some(datetime(info.Changed))
	return []wit.Value{descriptorType(wasi.TypeName(info.Type)), info.Links, info.Size, changed, changed, changed}
}

// hashValue has the inode first, since C libraries take the lower half for that.
func hashValue(info wasi.FileInfo) wit.Value { return []wit.Value{info.Inode, info.Device} }

func isSameObject(h *Host, args []wit.Value) (wit.Value, error) {
	var files [2]wasi.FileInfo
	for n := range files {
		var err error
		if files[n], err = h.process().Stat(args[n].(descriptor).fd); wasi.ErrorName(err) != "" {
			return false, nil
		} else if err != nil {
			return nil, err
		}
	}
	return files[0].Device == files[1].Device && files[0].Inode == files[1].Inode, nil
}

func setTimes(p *wasi.Process, fd uint64, args []wit.Value) (wit.Value, error) {
	return nil, p.SetTimes(fd, newTime(args[0]), newTime(args[1]))
}

func setTimesAt(p *wasi.Process, fd uint64, args []wit.Value) (wit.Value, error) {
	return nil, p.SetTimesAt(pathWithFlags(fd, args), newTime(args[2]), newTime(args[3]))
}

// newTime reads a new-timestamp. The zero time stands for no change.
func newTime(value wit.Value) time.Time {
	switch choice := value.(wit.Case); {
	case choice.Payload != nil:
		given := choice.Payload.([]wit.Value)
		const latest = math.MaxInt64/uint64(time.Second) - 5 // with any nanoseconds, it still fits an int64 of them
		return time.Unix(int64(min(given[0].(uint64), latest)), int64(given[1].(uint64)))
	case choice.Index > 0:
		return time.Now()
	}
	return time.Time{}
}
