package mcpserver

import (
	"cmp"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	// maxSessionID is longer than any that the server gives out.
	maxSessionID = 128
	// maxLogLevels is how many clients' log levels are remembered.
	maxLogLevels = 10_000
)

// httpClients tells apart the HTTP clients that begin with a handshake, by the
// random session id that each was given then. No list of the ids is kept, so every
// replica takes every id. The empty id stands for a client without one.
type httpClients struct {
	inFlight sync.Map // of *exchange, by requestKey

	mu     sync.Mutex
	levels map[string]string
}

type requestKey struct {
	client string
	id     jsonrpc.ID
}

// track lets the client cancel a request, until untrack is called.
func (c *httpClients) track(client string, x *exchange) (untrack func()) {
	key := requestKey{client, x.id}
	if client != "" {
		c.inFlight.LoadOrStore(key, x)
	}
	return func() { c.inFlight.CompareAndDelete(key, x) }
}

func (c *httpClients) cancel(client string, id jsonrpc.ID) {
	if x, ok := c.inFlight.Load(requestKey{client, id}); ok {
		x.(*exchange).cancel(errCanceledByClient)
	}
}

func (c *httpClients) logLevel(client string) (level string, asked bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	level, asked = c.levels[client]
	return cmp.Or(level, "info"), asked
}

func (c *httpClients) setLogLevel(client, level string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.levels == nil || len(c.levels) >= maxLogLevels { // clients leave without a word
		c.levels = map[string]string{}
	}
	if client != "" {
		c.levels[client] = level
	}
}
