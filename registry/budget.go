package registry

import (
	"context"

	"github.com/wasmtool/wasmtool/runtime"
)

// Stats is the load on a [Budget] at one moment. Later releases may add fields.
type Stats = runtime.Stats

// Stats returns the present load.
func (r *Registry) Stats() Stats { return r.runtime.Stats() }

// Reservation counts a message that the host holds against the memory budget.
type Reservation = runtime.Reservation

// Reserve counts bytes against Budget.Memory until they are released. A server
// uses it for the requests that it reads and the answers that it has yet to send,
// so that new calls wait while slow clients hold the memory.
// [runtime.Runtime.Reserve] says when it waits and fails.
func (r *Registry) Reserve(ctx context.Context, bytes int64) (*Reservation, error) {
	return r.runtime.Reserve(ctx, bytes)
}
