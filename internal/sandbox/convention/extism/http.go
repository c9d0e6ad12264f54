package extism

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// httpReply is what a plugin may still ask about its last request.
type httpReply struct {
	status  uint64
	headers []byte // a JSON object of strings
}

func (s *session) request(stack []uint64) error {
	s.lastReply = httpReply{}
	head, err := s.take(stack[0])
	if err != nil {
		return err
	}
	body, err := s.take(stack[1])
	if err != nil {
		return err
	}
	if jsonscan.Check(head, s.JSON) != nil || !jsonscan.IsObject(head) {
		return abi.Errorf(abi.Trap, "the plugin gave http_request something other than a JSON object of url, method and headers")
	}
	reply, err := s.callHost("http.request", translateRequest(head, body))
	if err != nil {
		return err
	}
	body = nil
	for key, value := range jsonscan.Members(reply) {
		switch string(key) {
		case "status":
			s.lastReply.status, _ = strconv.ParseUint(string(value), 10, 31)
		case "headers":
			s.lastReply.headers = flattenHeaders(value)
		case "body":
			text, _ := jsonscan.String(value)
			body = append(body, text...)
		case "bodyBase64":
			data, _ := readBase64(value)
			body = append(body, data...)
		}
	}
	stack[0], err = s.give(body)
	return err
}

// translateRequest copies only the fields that Extism knows, so that a plugin
// finds no others in http.request.
func translateRequest(head, body []byte) []byte {
	url, _ := jsonscan.String(jsonscan.Field(head, "url"))
	request := jsonscan.AppendString([]byte(`{"url":`), url)
	if method, _ := jsonscan.String(jsonscan.Field(head, "method")); method != "" {
		request = jsonscan.AppendString(append(request, `,"method":`...), strings.ToUpper(method))
	}
	if headers := jsonscan.Field(head, "headers"); jsonscan.IsObject(headers) {
		request = append(append(request, `,"headers":`...), headers...)
	}
	switch {
	case body == nil:
	case utf8.Valid(body):
		request = jsonscan.AppendString(append(request, `,"body":`...), string(body))
	default:
		request = appendBase64(append(request, `,"bodyBase64":`...), body)
	}
	return append(request, '}')
}

// flattenHeaders gives each header a name in lower case and one string.
func flattenHeaders(headers []byte) []byte {
	flat := []byte{'{'}
	for name, raw := range jsonscan.Members(headers) {
		var values []string
		if value, isText := jsonscan.String(raw); isText {
			values = append(values, value)
		}
		for element := range jsonscan.Elements(raw) {
			value, _ := jsonscan.String(element)
			values = append(values, value)
		}
		flat = jsonscan.AppendString(comma(flat), strings.ToLower(string(name)))
		flat = jsonscan.AppendString(append(flat, ':'), strings.Join(values, ","))
	}
	return append(flat, '}')
}

// comma separates what comes next from an earlier member or element.
func comma(json []byte) []byte {
	if last := json[len(json)-1]; last == '{' || last == '[' {
		return json
	}
	return append(json, ',')
}

func (s *session) headers(stack []uint64) (err error) {
	stack[0], err = s.give(s.lastReply.headers)
	return err
}
