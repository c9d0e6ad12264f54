package mcpserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	// maxDepth is the SDK's own limit on nesting.
	maxDepth = 1000
	// bytesPerValue bounds the values in a message by its size limit, since the
	// SDK decodes some parts into maps, at many times their size.
	bytesPerValue = 8
	// maxSafeInteger is the last that the SDK, which reads ids as float64, can repeat.
	maxSafeInteger = 1<<53 - 1
)

// refusal is the answer to a message that does not reach the SDK, which would
// hang up on some of these and let duplicate keys through.
type refusal struct {
	id      []byte // as the client wrote it, or nil
	code    int
	message string
}

func (r *refusal) encode() []byte {
	if r.id == nil {
		r.id = []byte("null")
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`+"\n", r.id, r.code, jsonscan.AppendString(nil, r.message))
}

func (s *Server) tooLarge() *refusal {
	return &refusal{code: jsonrpc.CodeInvalidRequest, message: "the message is over " + text.Size(s.maxRequest) + "; send less, or raise the server's request limit"}
}

// readMessage returns a request or a notification that refers to data. For a
// response both results are nil: the server asks nothing, so it awaits none.
func (s *Server) readMessage(data []byte) (*jsonrpc.Request, *refusal) {
	if fault := s.checkJSON(data); fault != nil {
		return nil, fault
	}
	fields := map[string][]byte{}
	for key, value := range jsonscan.Members(data) {
		switch string(key) {
		case "jsonrpc", "id", "method", "params", "result", "error":
			fields[string(key)] = value
		}
	}
	id, idOK := readID(fields["id"])
	invalid := func(message string) (*jsonrpc.Request, *refusal) {
		return nil, &refusal{id: echoableID(fields["id"]), code: jsonrpc.CodeInvalidRequest, message: message}
	}
	method, hasMethod := jsonscan.String(fields["method"])
	params := fields["params"]
	if string(params) == "null" {
		params = nil
	}
	_, tokenOK := readID(jsonscan.Field(jsonscan.Field(params, "_meta"), "progressToken"))
	switch {
	case !jsonscan.IsObject(data):
		return invalid("a message must be one JSON object; batches are not supported")
	case string(fields["jsonrpc"]) != `"2.0"`:
		return invalid(`a message needs "jsonrpc": "2.0"`)
	case fields["method"] == nil && (fields["result"] != nil || fields["error"] != nil):
		return nil, nil
	case !hasMethod:
		return invalid(`a request needs a "method", which is a string`)
	case !idOK || !tokenOK:
		return invalid("an id or a progress token must be a string, or an integer of at most 53 bits")
	case params != nil && !jsonscan.IsObject(params):
		return invalid(`"params" must be an object`)
	}
	return &jsonrpc.Request{ID: id, Method: method, Params: params}, nil
}

// checkJSON leaves a fault in a call's arguments to the registry, which reports
// it as a failed call, so that the model hears of it.
func (s *Server) checkJSON(data []byte) *refusal {
	limits := jsonscan.Limits{Depth: maxDepth, Values: int(max(s.maxRequest/bytesPerValue, 1024))}
	err := jsonscan.Check(data, limits)
	if err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*jsonscan.Error](err); ok && fault.OverLimit {
		return &refusal{id: echoableID(jsonscan.Field(data, "id")), code: jsonrpc.CodeInvalidRequest, message: "the message is over a limit: " + err.Error()}
	}
	if !json.Valid(data) {
		return &refusal{code: jsonrpc.CodeParseError, message: "the message is not valid JSON: " + err.Error()}
	}
	// Check stopped at the fault, so the values after it are counted roughly here.
	arguments := jsonscan.Field(jsonscan.Field(data, "params"), "arguments")
	count := func(mark byte) int { return bytes.Count(arguments, []byte{mark}) }
	if len(arguments) > 0 && count(',')+count(':')+count('[') < limits.Values && jsonscan.Check(without(data, arguments), limits) == nil {
		return nil
	}
	return &refusal{id: echoableID(jsonscan.Field(data, "id")), code: jsonrpc.CodeInvalidRequest, message: "the message is ambiguous: " + err.Error()}
}

// without returns a copy of data with {} in place of part, which is a slice of it.
func without(data, part []byte) []byte {
	for start := range data {
		if &data[start] == &part[0] {
			return slices.Concat(data[:start], []byte("{}"), data[start+len(part):])
		}
	}
	return data
}

// readID accepts an absent id too, which is not valid.
func readID(raw []byte) (id jsonrpc.ID, ok bool) {
	var value any
	if word, isString := jsonscan.String(raw); isString {
		value = word
	} else if n, err := strconv.ParseInt(string(raw), 10, 64); err == nil && -maxSafeInteger <= n && n <= maxSafeInteger {
		value = float64(n)
	} else {
		return id, raw == nil
	}
	id, err := jsonrpc.MakeID(value)
	return id, err == nil
}

// echoableID returns an id that a refusal can carry, or nil.
func echoableID(id []byte) []byte {
	if len(id) == 0 || len(id) > 256 || jsonscan.Check(id, jsonscan.Limits{}) != nil || bytes.ContainsAny(id[:1], "{[tf") {
		return nil
	}
	return id
}

func unknownMethod(message []byte) *refusal {
	method, _ := jsonscan.String(jsonscan.Field(message, "method"))
	return &refusal{id: echoableID(jsonscan.Field(message, "id")), code: jsonrpc.CodeMethodNotFound, message: "method not found: " + strconv.Quote(text.Clip(method, 128))}
}

func missingParams(message []byte) *refusal {
	return &refusal{id: echoableID(jsonscan.Field(message, "id")), code: jsonrpc.CodeInvalidRequest, message: `this method needs "params"`}
}
