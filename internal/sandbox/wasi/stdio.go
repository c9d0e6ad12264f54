package wasi

// ReadInput takes up to limit bytes of standard input. It returns none at the end.
func (p *Process) ReadInput(limit int) ([]byte, error) {
	n := min(limit, len(p.call.stdin))
	data := p.call.stdin[:n]
	p.call.stdin = p.call.stdin[n:]
	return data, p.guest.Charge(int64(n))
}

// WriteOutput writes to standard output (1) or standard error (2).
func (p *Process) WriteOutput(fd int, data []byte) error {
	_, err := p.inChunks(data, 0, func(chunk []byte) (int, error) { return len(chunk), p.guest.Output(fd, chunk) })
	return err
}
