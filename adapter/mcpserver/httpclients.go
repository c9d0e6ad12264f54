package mcpserver

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

const (
	// maxSessionID is longer than any that the server gives out.
	maxSessionID = 128
	// maxLogLevels is how many clients' log levels are remembered.
	maxLogLevels = 10_000
)

// elicitMark ends the session id of a client that can ask for an approval, which is
// how a replica that did not see the handshake knows.
const elicitMark = ".elicit"

// client is who sent a message. Since the caller is part of it, a session id is of
// no use to another caller.
type client struct {
	caller, tenant string
	session        string // empty for an HTTP client without a handshake
}

func newClient(ctx context.Context, session string) client {
	caller, _ := capability.CallerFrom(ctx)
	return client{caller.Name, caller.Tenant, session}
}

func (c client) elicits() bool { return strings.HasSuffix(c.session, elicitMark) }

// sessionMark returns what the session id of a handshake ends with.
func sessionMark(initialize *message) string {
	if initialize.stringParam("protocolVersion") >= revisionWithElicitation && canElicit(jsonscan.Field(initialize.params, "capabilities")) {
		return elicitMark
	}
	return ""
}

// httpClients tells apart the HTTP clients that begin with a handshake, by the
// random session id that each was given then. No list of the ids is kept, so every
// replica takes every id.
type httpClients struct {
	inFlight sync.Map // of *exchange, by requestKey

	mu     sync.Mutex
	levels map[client]string
}

type requestKey struct {
	client client
	id     jsonrpc.ID
}

// track lets the client cancel a request, until untrack is called.
func (c *httpClients) track(x *exchange) (untrack func()) {
	key := requestKey{x.client, x.id}
	if x.client.session != "" {
		c.inFlight.LoadOrStore(key, x)
	}
	return func() { c.inFlight.CompareAndDelete(key, x) }
}

func (c *httpClients) cancel(from client, id jsonrpc.ID) {
	if x, ok := c.inFlight.Load(requestKey{from, id}); ok {
		x.(*exchange).cancel(errCanceledByClient)
	}
}

func (c *httpClients) logLevel(of client) (level string, asked bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	level, asked = c.levels[of]
	return cmp.Or(level, "info"), asked
}

func (c *httpClients) setLogLevel(of client, level string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if of.session == "" {
		return
	}
	if c.levels == nil {
		c.levels = map[client]string{}
	}
	if _, known := c.levels[of]; !known && len(c.levels) >= maxLogLevels {
		c.forgetLevels()
	}
	c.levels[of] = level
}

// forgetLevels makes room, since clients leave without a word. The caller who has set
// the most loses them, so that nobody can reset the levels of others.
func (c *httpClients) forgetLevels() {
	counts, most := map[string]int{}, ""
	for each := range c.levels {
		if counts[each.caller]++; counts[each.caller] > counts[most] {
			most = each.caller
		}
	}
	maps.DeleteFunc(c.levels, func(each client, _ string) bool { return each.caller == most })
}
