package wasi

// Function is one import of wasi_snapshot_preview1.
type Function struct {
	// Params and Results hold one letter a value: i for i32, I for i64.
	Params, Results string
	// Call takes its parameters from stack and leaves the errno in stack[0].
	// An error ends the guest's call.
	Call func(p *Process, stack []uint64) error
}

// Lookup finds a function of WASI preview 1 by name.
func Lookup(name string) (Function, bool) {
	function, ok := functions[name]
	return function, ok
}

// A handler returns nil, an errno for the guest, or an error that ends the call.
type handler func(p *Process, args []uint64) error

// handlers holds every function but proc_exit, which alone returns no errno.
var handlers = []struct {
	name, params string
	handle       handler
}{
	{"args_get", "ii", argsGet},
	{"args_sizes_get", "ii", argsSizesGet},
	{"environ_get", "ii", environGet},
	{"environ_sizes_get", "ii", environSizesGet},
	{"clock_res_get", "ii", clockResGet},
	{"clock_time_get", "iIi", clockTimeGet},
	{"fd_advise", "iIIi", fdAdvise},
	{"fd_allocate", "iII", fdAllocate},
	{"fd_close", "i", fdClose},
	{"fd_datasync", "i", fdSync},
	{"fd_fdstat_get", "ii", fdFdstatGet},
	{"fd_fdstat_set_flags", "ii", fdFdstatSetFlags},
	{"fd_fdstat_set_rights", "iII", always(errUnsupported)},
	{"fd_filestat_get", "ii", fdFilestatGet},
	{"fd_filestat_set_size", "iI", fdFilestatSetSize},
	{"fd_filestat_set_times", "iIIi", fdFilestatSetTimes},
	{"fd_pread", "iiiIi", fdPread},
	{"fd_prestat_get", "ii", fdPrestatGet},
	{"fd_prestat_dir_name", "iii", fdPrestatDirName},
	{"fd_pwrite", "iiiIi", fdPwrite},
	{"fd_read", "iiii", fdRead},
	{"fd_readdir", "iiiIi", fdReaddir},
	{"fd_renumber", "ii", fdRenumber},
	{"fd_seek", "iIii", fdSeek},
	{"fd_sync", "i", fdSync},
	{"fd_tell", "ii", fdTell},
	{"fd_write", "iiii", fdWrite},
	{"path_create_directory", "iii", pathCreateDirectory},
	{"path_filestat_get", "iiiii", pathFilestatGet},
	{"path_filestat_set_times", "iiiiIIi", pathFilestatSetTimes},
	{"path_link", "iiiiiii", refuseLink},
	{"path_open", "iiiiiIIii", pathOpen},
	{"path_readlink", "iiiiii", pathReadlink},
	{"path_remove_directory", "iii", pathRemoveDirectory},
	{"path_rename", "iiiiii", pathRename},
	{"path_symlink", "iiiii", refuseLink},
	{"path_unlink_file", "iii", pathUnlinkFile},
	{"poll_oneoff", "iiii", pollOneoff},
	{"proc_raise", "i", always(errUnsupported)},
	{"random_get", "ii", randomGet},
	{"sched_yield", "", always(nil)},
	{"sock_accept", "iii", notSocket},
	{"sock_recv", "iiiiii", notSocket},
	{"sock_send", "iiiii", notSocket},
	{"sock_shutdown", "ii", notSocket},
}

var functions = func() map[string]Function {
	all := map[string]Function{"proc_exit": {Params: "i", Call: procExit}}
	for _, h := range handlers {
		all[h.name] = define(h.name, h.params, h.handle)
	}
	return all
}()

// define wraps a handler with what all functions that return an errno share.
func define(name, params string, handle handler) Function {
	call := func(p *Process, stack []uint64) error {
		p.Enter(name)
		if err := p.guest.Charge(callCost); err != nil {
			return err
		}
		// An engine may leave anything in the upper half of an i32.
		for i := range len(params) {
			if params[i] == 'i' {
				stack[i] = uint64(uint32(stack[i]))
			}
		}
		err := handle(p, stack)
		code, forGuest := asErrno(err)
		if err != nil && !forGuest {
			return err
		}
		stack[0] = uint64(code)
		return nil
	}
	return Function{Params: params, Results: "i", Call: call}
}

func always(result error) handler {
	return func(*Process, []uint64) error { return result }
}

// notSocket answers the functions of sockets, of which there are none.
func notSocket(p *Process, args []uint64) error {
	if p.descriptor(args[0]) == nil {
		return errBadFile
	}
	return errNotSocket
}
