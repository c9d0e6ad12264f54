package mcpserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	// maxDepth is the SDK's own limit on nesting.
	maxDepth = 1000
	// bytesPerValue bounds the values in a message by its size limit.
	bytesPerValue = 8
	// maxEnvelope bounds all of a message but a call's arguments, since the SDK
	// decodes _meta and its like into maps, at many times their size.
	maxEnvelope = 256 << 10
	// maxBatch is the most messages in one batch.
	maxBatch = 100
	// maxSafeInteger is the last that the SDK, which reads ids as float64, can repeat.
	maxSafeInteger = 1<<53 - 1
)

// message is what a client sent, checked here because the SDK would hang up on
// some faults and let duplicate keys through. A response has only the last two fields.
type message struct {
	id        jsonrpc.ID // not valid in a notification
	rawID     []byte     // as the client wrote it
	method    string
	params    []byte // without a call's arguments; may be nil
	arguments []byte // part of the bytes that were read
	revision  string // from _meta, where requests without a handshake have it
	refusal   *refusal

	respondsTo   string // the id of a question
	clientResult []byte // nil for an error
}

func (m *message) needsResponse() bool { return m.refusal != nil || m.id.IsValid() }

// needsRoom is false for the small requests that keep a session going, which
// must be answered even when the budget is spent.
func (m *message) needsRoom() bool {
	const smallParams = 4 << 10
	return m.method == "tools/call" || m.method == "tools/list" || m.method != "initialize" && len(m.params) > smallParams
}

func (m *message) stringParam(key string) string {
	value, _ := jsonscan.String(jsonscan.Field(m.params, key))
	return value
}

// canceledID returns the request that the message cancels, if it does.
func (m *message) canceledID() (jsonrpc.ID, bool) {
	if m.method != "notifications/cancelled" {
		return jsonrpc.ID{}, false
	}
	id, _ := readID(jsonscan.Field(m.params, "requestId"))
	return id, id.IsValid()
}

// readMessages reads a line or a body, from a client that has agreed on revision.
func (s *Server) readMessages(data []byte, revision string) (messages []*message, isBatch bool) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if !bytes.HasPrefix(data, []byte("[")) || revision == "" || revision >= revisionWithoutBatches || !json.Valid(data) {
		return []*message{s.readMessage(data)}, false
	}
	for element := range jsonscan.Elements(data) {
		if messages = append(messages, s.readMessage(element)); len(messages) > maxBatch {
			break
		}
	}
	if len(messages) == 0 || len(messages) > maxBatch {
		return []*message{{refusal: invalid("a batch must have from 1 to %d messages", maxBatch)}}, false
	}
	return messages, true
}

func (s *Server) readMessage(data []byte) *message {
	m := &message{}
	if m.refusal = s.parse(m, data); m.refusal != nil {
		s.metrics.countRefusal("malformed")
		if !isEchoable(m.rawID) || len(m.rawID) > maxEchoedID || m.refusal.code == jsonrpc.CodeParseError {
			m.rawID = findID(data)
		}
		return &message{rawID: m.rawID, refusal: m.refusal}
	}
	return m
}

func (s *Server) parse(m *message, data []byte) *refusal {
	fields := map[string][]byte{}
	envelope := 0
	for key, value := range jsonscan.Members(data) {
		envelope += len(key) + len(value)
		switch string(key) {
		case "jsonrpc", "id", "method", "params", "result", "error":
			fields[string(key)] = value
		}
	}
	var hasMethod, idOK bool
	m.method, hasMethod = jsonscan.String(fields["method"])
	m.rawID, m.params = bytes.Clone(fields["id"]), fields["params"]
	if m.method == "tools/call" {
		m.arguments = jsonscan.Field(m.params, "arguments")
	}
	if envelope-len(m.arguments) > maxEnvelope {
		return invalid("_meta and all else but a call's arguments may have %s together; send less", text.Size(maxEnvelope))
	}
	if fault := s.checkJSON(data, m.arguments); fault != nil {
		return fault
	}
	if m.params = without(m.params, m.arguments); string(m.params) == "null" {
		m.params = nil
	}
	m.id, idOK = readID(m.rawID)
	switch {
	case !jsonscan.IsObject(data):
		return invalid("a message must be one JSON object; batches are only for revisions before %s", revisionWithoutBatches)
	case string(fields["jsonrpc"]) != `"2.0"`:
		return invalid(`a message needs "jsonrpc": "2.0"`)
	case fields["method"] == nil && (fields["result"] != nil || fields["error"] != nil):
		id, _ := jsonscan.String(m.rawID)
		*m = message{respondsTo: id, clientResult: fields["result"]}
		return nil
	case !hasMethod:
		return invalid(`a request needs a "method", which is a string`)
	case !idOK:
		return invalid("an id must be a string, or an integer of at most 53 bits")
	case m.params != nil && !jsonscan.IsObject(m.params):
		return invalid(`"params" must be an object`)
	case !m.id.IsValid():
		return nil
	}
	return m.readMeta()
}

// readMeta checks the values that the SDK would take unchecked.
func (m *message) readMeta() *refusal {
	meta := jsonscan.Field(m.params, "_meta")
	m.revision, _ = jsonscan.String(jsonscan.Field(meta, mcp.MetaKeyProtocolVersion))
	level, hasLevel := jsonscan.String(jsonscan.Field(meta, mcp.MetaKeyLogLevel)) //nolint:staticcheck // deprecated, but clients still ask for logs
	if m.method == "logging/setLevel" && m.params != nil {
		level, hasLevel = m.stringParam("level"), true
	}
	switch _, tokenOK := readID(jsonscan.Field(meta, "progressToken")); {
	case !tokenOK:
		return invalid("a progress token must be a string, or an integer of at most 53 bits")
	case m.revision != "" && !slices.Contains(revisions, m.revision):
		return unknownRevision(m.revision)
	case hasLevel && !slices.Contains(protocolLogLevels, level):
		return &refusal{code: jsonrpc.CodeInvalidParams, message: "the log level must be one of " + string(encodeValue(protocolLogLevels))}
	}
	return nil
}

// checkJSON leaves a fault in a call's arguments to the registry, which reports
// it as a failed call, so that the model hears of it.
func (s *Server) checkJSON(data, arguments []byte) *refusal {
	limits := jsonscan.Limits{Depth: maxDepth, Values: int(max(s.maxRequest/bytesPerValue, 1024))}
	err := jsonscan.Check(data, limits)
	if err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*jsonscan.Error](err); ok && fault.OverLimit {
		return invalid("the message is over a limit: %v", err)
	}
	if !json.Valid(data) {
		return &refusal{code: jsonrpc.CodeParseError, message: "the message is not valid JSON: " + err.Error()}
	}
	if len(arguments) > 0 && jsonscan.Check(without(data, arguments), limits) == nil {
		return nil
	}
	return invalid("the message is ambiguous: %v", err)
}

// without returns a copy of data with {} in place of part, which is a slice of it.
func without(data, part []byte) []byte {
	for start := 0; len(part) > 0 && start < len(data); start++ {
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
