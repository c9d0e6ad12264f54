package wasi

import (
	cryptorand "crypto/rand"
	"math/rand/v2"
)

func randomGet(p *Process, args []uint64) error {
	v := p.view()
	buffer := v.bytes(args[0], args[1])
	if v.err != nil {
		return v.err
	}
	return p.Random(buffer)
}

// Random fills buffer from a cryptographic generator that the system seeds once
// for each process, which spares every later draw a system call.
func (p *Process) Random(buffer []byte) error {
	if len(buffer) == 0 {
		return nil
	}
	if p.random == nil {
		p.random = newGenerator()
	}
	p.call.drewRandom = true
	_, err := p.inChunks(buffer, 0, p.random.Read)
	return err
}

func newGenerator() *rand.ChaCha8 {
	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // documented never to fail
	return rand.NewChaCha8(seed)
}
