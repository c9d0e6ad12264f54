package casefile

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wasmtool/wasmtool/internal/yamlnode"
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
func readHTTPReply(n yamlnode.Node) ([]byte, error) {
	reply := httpReply{Status: 200, Headers: map[string]string{}}
	err := fields{
		"status":     yamlnode.Into(&reply.Status, readStatus),
		"headers":    yamlnode.Into(&reply.Headers, readHeaders),
		"body":       yamlnode.Into(&reply.Body, readBody),
		"bodyBase64": yamlnode.Into(&reply.BodyBase64, readBase64),
	}.read(n)
	switch {
	case err != nil:
		return nil, err
	case reply.Body != nil && reply.BodyBase64 != nil:
		return nil, n.Errorf("a reply has a body or a bodyBase64, not both")
	case reply.Body == nil && reply.BodyBase64 == nil:
		reply.Body = new("")
	}
	return json.Marshal(reply)
}

func readStatus(n yamlnode.Node) (int, error) {
	status, err := strconv.Atoi(n.Value)
	if err != nil || status < 100 || status > 999 {
		return 0, n.Expected("a status such as 200")
	}
	return status, nil
}

func readHeaders(n yamlnode.Node) (map[string]string, error) {
	written, err := yamlnode.TextMap(n)
	headers := map[string]string{}
	for name, value := range written {
		headers[strings.ToLower(name)] = value
	}
	if len(headers) < len(written) {
		err = n.Errorf("a header is there twice, in different letter case; join its values with a comma")
	}
	return headers, err
}

// readBody takes a mapping or a list for the JSON that a server would send.
func readBody(n yamlnode.Node) (*string, error) {
	if n.Kind == yaml.ScalarNode {
		body, err := yamlnode.Text(n)
		return &body, err
	}
	body, err := yamlnode.JSON(n)
	return new(string(body)), err
}

func readBase64(n yamlnode.Node) (*string, error) {
	written, err := yamlnode.Text(n)
	if err != nil {
		return nil, err
	}
	data, err := base64.StdEncoding.DecodeString(written)
	if err != nil {
		return nil, n.Expected("base64")
	}
	return new(base64.StdEncoding.EncodeToString(data)), nil // without the line breaks of a YAML block
}
