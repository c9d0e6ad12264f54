package casefile

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const httpFunction = "http.request"

// httpReply has the form in which the real host answers. Given another, each SDK
// would go wrong in a way of its own, and the fault would look like the tool's.
type httpReply struct {
	Status     int               `json:"status"`
	Headers    map[string]string `json:"headers"`
	Body       *string           `json:"body,omitempty"`
	BodyBase64 *string           `json:"bodyBase64,omitempty"`
}

// readHTTPReply completes the output of a canned http.request.
func readHTTPReply(n node) ([]byte, error) {
	reply := httpReply{Status: 200, Headers: map[string]string{}}
	err := fields{
		"status":     set(&reply.Status, readStatus),
		"headers":    set(&reply.Headers, readHeaders),
		"body":       set(&reply.Body, readBody),
		"bodyBase64": set(&reply.BodyBase64, readBase64),
	}.read(n)
	switch {
	case err != nil:
		return nil, err
	case reply.Body != nil && reply.BodyBase64 != nil:
		return nil, n.errorf("a reply has a body or a bodyBase64, not both")
	case reply.Body == nil && reply.BodyBase64 == nil:
		reply.Body = new("")
	}
	return json.Marshal(reply)
}

func readStatus(n node) (int, error) {
	status, err := strconv.Atoi(n.Value)
	if err != nil || status < 100 || status > 999 {
		return 0, n.expected("a status such as 200")
	}
	return status, nil
}

func readHeaders(n node) (map[string]string, error) {
	written, err := n.texts()
	headers := map[string]string{}
	for name, value := range written {
		headers[strings.ToLower(name)] = value
	}
	if len(headers) < len(written) {
		err = n.errorf("a header is there twice, in different letter case; join its values with a comma")
	}
	return headers, err
}

// readBody takes a mapping or a list for the JSON that a server would send.
func readBody(n node) (*string, error) {
	if n.Kind == yaml.ScalarNode {
		body, err := n.text()
		return &body, err
	}
	body, err := n.appendJSON(nil)
	return new(string(body)), err
}

func readBase64(n node) (*string, error) {
	written, err := n.text()
	if err != nil {
		return nil, err
	}
	data, err := base64.StdEncoding.DecodeString(written)
	if err != nil {
		return nil, n.expected("base64")
	}
	return new(base64.StdEncoding.EncodeToString(data)), nil // without the line breaks of a YAML block
}
