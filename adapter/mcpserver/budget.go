package mcpserver

import (
	"context"

	"github.com/wasmtool/wasmtool/registry"
)

const (
	// smallMessage is the size up to which a message is read before it is counted,
	// so that a ping or a cancellation never waits for memory.
	smallMessage = 64 << 10
	// heapFactor is what a byte of a message counts for, since Go lets its heap
	// grow to twice what is in use before it collects.
	heapFactor = 2
	// decodedFactor is the same for a byte that the SDK decodes into maps.
	decodedFactor = 64
	// requestOverhead stands for the goroutines and buffers of one request.
	requestOverhead = 16 << 10
)

// hold is the memory of a request, and later of its answer, as the budget counts
// it. A nil hold counts nothing.
type hold struct {
	reservation *registry.Reservation
	request     int64
}

// reserve waits for room for a request. The registry keeps large ones from taking
// so much that their own calls cannot run.
func (s *Server) reserve(ctx context.Context, bytes int64) (*hold, error) {
	set := s.acquire()
	defer set.inFlight.Done()
	reservation, err := set.registry.Reserve(ctx, bytes)
	if err != nil {
		return nil, err
	}
	return &hold{reservation, bytes}, nil
}

// setAnswer never waits, since the answer exists already. New calls wait instead.
func (h *hold) setAnswer(size int) {
	if h != nil {
		h.reservation.Resize(h.request + heapFactor*int64(size))
	}
}

func (h *hold) release() {
	if h != nil {
		h.reservation.Release()
	}
}
