package mcpserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
)

// refusal is a JSON-RPC error.
type refusal struct {
	code    int64
	message string
	data    json.RawMessage // may be nil
}

// encode takes the request's id as the client wrote it, or nil.
func (r *refusal) encode(id []byte) []byte {
	if id == nil {
		id = []byte("null")
	}
	line := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s`, id, r.code, jsonscan.AppendString(nil, r.message))
	if r.data != nil {
		line = append(append(line, `,"data":`...), r.data...)
	}
	return append(line, "}}"...)
}

func invalid(format string, args ...any) *refusal {
	return &refusal{code: jsonrpc.CodeInvalidRequest, message: fmt.Sprintf(format, args...)}
}

// refusalOf reads an error of the SDK. It gives no code to a request that comes
// before the handshake, or to a second handshake.
func refusalOf(err error) *refusal {
	r := invalid("%s", text.Clip(err.Error(), 1<<10))
	if wire, ok := errors.AsType[*jsonrpc.Error](err); ok {
		r.code, r.data = cmp.Or(wire.Code, r.code), wire.Data
	}
	return r
}

func (s *Server) tooLarge() *refusal {
	return invalid("the message is over %s; send less, or raise the server's request limit", text.Size(s.maxRequest))
}

func idInFlight() *refusal { return invalid("a request with this id is in flight") }

func unknownRevision(revision string) *refusal {
	return &refusal{
		code: mcp.CodeUnsupportedProtocolVersion, message: "unsupported protocol version",
		data: encodeValue(mcp.UnsupportedProtocolVersionData{Supported: revisions, Requested: text.Clip(revision, 64)}),
	}
}

// maxEchoedID is the longest id that is looked for in a message that is refused.
const maxEchoedID = 256

// idFinder is written a message that is too large to hold, or is not valid JSON,
// and finds its id. A client waits for ever for an answer that lacks the id, and
// the TypeScript client puts it after the arguments.
type idFinder struct {
	depth             int
	inString, escaped bool
	member            []byte // the start of the outermost member that is being read
	id                []byte // as the client wrote it, or nil
}

func findID(message []byte) []byte {
	var f idFinder
	_, _ = f.Write(message)
	return f.id
}

func (f *idFinder) Write(p []byte) (int, error) {
	for i := 0; i < len(p) && f.id == nil; i++ {
		b := p[i]
		switch {
		case f.escaped:
			f.escaped = false
		case f.inString:
			f.inString, f.escaped = b != '"', b == '\\'
		case b == '"':
			f.inString = true
		case b <= ' ':
			continue
		case f.depth == 1 && (b == ',' || b == '}'):
			if id, ok := bytes.CutPrefix(f.member, []byte(`"id":`)); ok && len(id) <= maxEchoedID && isEchoable(id) {
				f.id = id
			}
			f.member = nil
			continue
		case b == '{' || b == '[':
			if f.depth++; f.depth == 1 {
				continue
			}
		case b == '}' || b == ']':
			f.depth--
		}
		if f.depth > 0 && len(f.member) <= len(`"id":`)+maxEchoedID {
			f.member = append(f.member, b)
		}
	}
	return len(p), nil
}

// isEchoable reports whether an id is a string or a number.
func isEchoable(id []byte) bool {
	return len(id) > 0 && !bytes.ContainsAny(id[:1], "{[tfn") && jsonscan.Check(id, jsonscan.Limits{}) == nil
}
