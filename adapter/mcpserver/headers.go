package mcpserver

import (
	"encoding/base64"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	headerRevision = "Mcp-Protocol-Version"
	headerSession  = "Mcp-Session-Id"

	jsonType, streamType = "application/json", "text/event-stream"
)

// namedBy has the parameter that Mcp-Name repeats, for the methods that have one.
var namedBy = map[string]string{"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}

// checkHeaders checks those of a POST against its first message.
func checkHeaders(h http.Header, m *message) (status int, fault *refusal) {
	if mediaType, _, _ := mime.ParseMediaType(h.Get("Content-Type")); mediaType != jsonType && m.id.IsValid() {
		return http.StatusUnsupportedMediaType, invalid("Content-Type must be %s", jsonType)
	}
	revision := h.Get(headerRevision)
	switch {
	case revision != "" && !slices.Contains(revisions, revision):
		fault = unknownRevision(revision)
	case !m.id.IsValid():
	case !accepts(h, jsonType) || !accepts(h, streamType):
		fault = invalid("Accept must contain both %s and %s", jsonType, streamType)
	case revision >= revisionWithoutHandshake && m.revision == "":
		fault = &refusal{code: jsonrpc.CodeInvalidParams, message: "_meta needs " + mcp.MetaKeyProtocolVersion}
	case m.revision != "" && m.revision != revision:
		fault = mismatch(headerRevision, m.revision)
	case revision < revisionWithoutHandshake:
	case h.Get("Mcp-Method") != m.method:
		fault = mismatch("Mcp-Method", m.method)
	case namedBy[m.method] != "" && decodeHeader(h.Get("Mcp-Name")) != m.stringParam(namedBy[m.method]):
		fault = mismatch("Mcp-Name", m.stringParam(namedBy[m.method]))
	}
	return http.StatusBadRequest, fault
}

func mismatch(header, want string) *refusal {
	return &refusal{code: mcp.CodeHeaderMismatch, message: fmt.Sprintf("the header %s must be %q, as in the body", header, text.Clip(want, 128))}
}

// decodeHeader undoes the encoding in which a client may send any value.
func decodeHeader(value string) string {
	inner, opened := strings.CutPrefix(value, "=?base64?")
	inner, closed := strings.CutSuffix(inner, "?=")
	if decoded, err := base64.StdEncoding.DecodeString(inner); opened && closed && err == nil {
		return string(decoded)
	}
	return value
}

func accepts(h http.Header, mediaType string) bool {
	family, _, _ := strings.Cut(mediaType, "/")
	for offer := range strings.SplitSeq(strings.Join(h.Values("Accept"), ","), ",") {
		if offered, _, _ := mime.ParseMediaType(offer); offered == mediaType || offered == family+"/*" || offered == "*/*" {
			return true
		}
	}
	return false
}

func setJSONHeaders(h http.Header) {
	h.Set("Content-Type", jsonType)
	h.Set("X-Content-Type-Options", "nosniff")
}

func setStreamHeaders(h http.Header) {
	h.Set("Content-Type", streamType)
	h.Set("Cache-Control", "no-cache, no-transform")
	h.Set("X-Accel-Buffering", "no") // or nginx holds the events back
}
