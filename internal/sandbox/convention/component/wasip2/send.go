package wasip2

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
)

// HTTPFunction is the host function behind every request.
const HTTPFunction = "http.request"

// Request is an HTTP request for [Host.Send].
type Request struct {
	Method, URL string
	// Headers is a valid JSON object of strings, or of lists of them.
	Headers []byte
	Body    []byte
	// FollowRedirects has the host follow those that the grant allows.
	FollowRedirects bool
}

// Response is what [Host.Send] got.
type Response struct {
	Status uint64
	// Headers is a JSON object of strings, whose names are in lower case.
	Headers []byte
	Body    []byte
}

// CheckMessage refuses what cannot fit in a request to a host function. It comes before
// encoding that, which takes up to six times the size.
func (h *Host) CheckMessage(what string, size int) error {
	if limit := h.Settings.MaxMessage; int64(size) > limit {
		return abi.Errorf(abi.TooLarge, "%s is over the message limit of %s; send less, or raise limits.message in the config", what, text.Size(limit))
	}
	return nil
}

// Send makes a request through the tool's HTTP grant, which adds its secrets. A failure
// is for the guest to see, and an error ends its call.
func (h *Host) Send(request Request) (response Response, failure *abi.Error, err error) {
	size := len(request.Method) + len(request.URL) + len(request.Headers) + len(request.Body)
	if err := h.CheckMessage("the tool's HTTP request", size); err != nil {
		return Response{}, nil, err
	}
	if err := h.Guest.Buffer(2 * int64(size)); err != nil {
		return Response{}, nil, err
	}
	reply, failure, err := h.Guest.CallHost(HTTPFunction, request.encode())
	if failure != nil {
		h.process().NoteRefusal(failure.Message) // few components pass the reason on
	}
	if failure != nil || err != nil {
		return Response{}, failure, err
	}
	response.Headers = []byte("{}")
	for key, value := range jsonscan.Members(reply) {
		switch string(key) {
		case "status":
			response.Status, _ = strconv.ParseUint(string(value), 10, 16)
		case "headers":
			response.Headers = bytes.Clone(value) // so that the reply can be freed
		case "body":
			body, _ := jsonscan.String(value)
			response.Body = []byte(body)
		case "bodyBase64":
			body, _ := jsonscan.String(value)
			response.Body, _ = base64.StdEncoding.DecodeString(body)
		}
	}
	return response, nil, nil
}

func (r Request) encode() []byte {
	out := jsonscan.AppendString([]byte(`{"url":`), r.URL)
	out = jsonscan.AppendString(append(out, `,"method":`...), strings.ToUpper(r.Method))
	out = strconv.AppendBool(append(out, `,"followRedirects":`...), r.FollowRedirects)
	out = append(append(out, `,"headers":`...), r.Headers...)
	switch {
	case len(r.Body) == 0:
	case utf8.Valid(r.Body) && bytes.IndexByte(r.Body, 0) < 0:
		out = jsonscan.AppendString(append(out, `,"body":`...), string(r.Body))
	default:
		out = append(base64.StdEncoding.AppendEncode(append(out, `,"bodyBase64":"`...), r.Body), '"')
	}
	return append(out, '}')
}

// headersJSON gathers the values of each name, since a JSON object has a key only once.
func headersJSON(entries []field) []byte {
	byName := map[string]any{}
	for _, entry := range entries {
		name := strings.ToLower(entry.name)
		values, _ := byName[name].([]any)
		byName[name] = append(values, unicode(entry.value))
	}
	object, _ := jsonscan.AppendValue(nil, byName) // strings always encode
	return object
}

// headerFields undoes the line breaks with which the grant joins cookies.
func headerFields(object []byte) (entries []field) {
	for name, raw := range jsonscan.Members(object) {
		joined, _ := jsonscan.String(raw)
		for value := range strings.SplitSeq(joined, "\n") {
			entries = append(entries, field{string(name), value})
		}
	}
	return entries
}
