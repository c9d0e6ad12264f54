package wasip2

import (
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// fileStream reads or writes a file, which it keeps open after its descriptor is dropped.
// No file opens during start-up, so none is ever in a snapshot.
type fileStream struct {
	descriptor
	offset  uint64
	appends bool
}

func (s *fileStream) read(h *Host, limit int) ([]byte, error) {
	data := make([]byte, limit)
	n, err := h.process().ReadAt(s.fd, data, s.offset)
	s.offset += uint64(n)
	return data[:n], err
}

func (s *fileStream) write(h *Host, data []byte) error {
	if s.appends {
		return h.process().Append(s.fd, data)
	}
	err := h.process().WriteAt(s.fd, data, s.offset)
	if err == nil {
		s.offset += uint64(len(data))
	}
	return err
}

func readViaStream(p *wasi.Process, fd uint64, args []wit.Value) (wit.Value, error) {
	return &fileStream{descriptor: descriptor{fd: fd}, offset: args[0].(uint64)}, p.Share(fd, false)
}

func writeViaStream(p *wasi.Process, fd uint64, args []wit.Value) (wit.Value, error) {
	return &fileStream{descriptor: descriptor{fd: fd}, offset: args[0].(uint64)}, p.Share(fd, true)
}

func appendViaStream(p *wasi.Process, fd uint64, _ []wit.Value) (wit.Value, error) {
	return &fileStream{descriptor: descriptor{fd: fd}, appends: true}, p.Share(fd, true)
}

func readAt(p *wasi.Process, fd uint64, args []wit.Value) (wit.Value, error) {
	data := make([]byte, min(args[0].(uint64), maxTransfer))
	n, err := p.ReadAt(fd, data, args[1].(uint64))
	return []wit.Value{data[:n], n == 0 && len(data) > 0}, err
}

func writeAt(p *wasi.Process, fd uint64, args []wit.Value) (wit.Value, error) {
	data := args[0].([]byte)
	return uint64(len(data)), p.WriteAt(fd, data, args[1].(uint64))
}

// advise takes the hint and ignores it.
func advise(p *wasi.Process, fd uint64, _ []wit.Value) (wit.Value, error) {
	_, err := p.Mode(fd)
	return nil, err
}

func syncFile(p *wasi.Process, fd uint64, _ []wit.Value) (wit.Value, error) { return nil, p.Sync(fd) }

func setSize(p *wasi.Process, fd uint64, args []wit.Value) (wit.Value, error) {
	return nil, p.Resize(fd, args[0].(uint64))
}
