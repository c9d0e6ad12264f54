package mcpserver

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
)

// block is the JSON of a content block in pieces, so that its long strings stay
// where the guest's answer has them.
type block [][]byte

func (b block) plus(syntax string) block { return append(b, []byte(syntax)) }

func textBlock(words string) block {
	return block{jsonscan.AppendString([]byte(`{"type":"text","text":`), words)}.plus("}")
}

// readBlock builds a guest's block anew from checked fields: clients turn a block
// that they cannot read into a protocol error, and a guest's _meta could pass for
// the server's.
func readBlock(raw []byte, revision string) (block, error) {
	kind, _ := jsonscan.String(jsonscan.Field(raw, "type"))
	b := block{}.plus(`{"type":"` + text.Clip(kind, 40) + `",`)
	var err error
	switch kind {
	case "text":
		b, err = b.plusStrings(raw, "text")
	case "image", "audio":
		b, err = b.plusStrings(raw, "data", "mimeType")
	case "resource_link":
		b, err = b.plusStrings(raw, "uri", "name", "title?", "description?", "mimeType?")
	case "resource":
		resource, body := jsonscan.Field(raw, "resource"), "text"
		if isString(jsonscan.Field(resource, "blob")) {
			body = "blob"
		}
		b, err = b.plus(`"resource":{`).plusStrings(resource, "uri", body, "mimeType?")
		b = b.plus("}")
	default:
		err = fmt.Errorf("has the type %q, which is not text, image, audio, resource or resource_link", text.Clip(kind, 40))
	}
	switch {
	case err != nil:
		return nil, err
	case kind == "audio" && revision < revisionWithAudio:
		return textBlock("(audio, which this client's revision of MCP cannot carry)"), nil
	case kind == "resource_link" && revision < revisionWithLinks:
		return textBlock(fmt.Sprintf("%s: %s", jsonscan.Unquote(jsonscan.Field(raw, "name")), jsonscan.Unquote(jsonscan.Field(raw, "uri")))), nil
	}
	if annotations := readAnnotations(jsonscan.Field(raw, "annotations")); len(annotations) > 0 {
		b = b.plus(`,"annotations":` + string(encodeValue(annotations)))
	}
	return b.plus("}"), nil
}

// plusStrings adds an object's fields that hold strings. A key that ends in ? is
// optional, which the first must not be.
func (b block) plusStrings(object []byte, keys ...string) (block, error) {
	separator := ""
	for _, key := range keys {
		key, optional := strings.CutSuffix(key, "?")
		value := jsonscan.Field(object, key)
		switch {
		case !isString(value) && optional:
			continue
		case !isString(value):
			return nil, fmt.Errorf("needs the string %q", key)
		case (key == "data" || key == "blob") && !isBase64(jsonscan.Unquote(value)):
			return nil, fmt.Errorf("has a %q that is not padded, standard base64", key)
		}
		b, separator = append(b.plus(separator+`"`+key+`":`), value), ","
	}
	return b, nil
}

func isString(raw []byte) bool { return len(raw) > 0 && raw[0] == '"' }

func isBase64(data []byte) bool {
	_, err := io.Copy(io.Discard, base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data)))
	// The decoder works in pieces, and would let one of them end in padding.
	return err == nil && bytes.IndexByte(bytes.TrimRight(data, "=\r\n"), '=') < 0
}

// readAnnotations keeps those that are valid. They are only advice.
func readAnnotations(raw []byte) map[string]any {
	annotations := map[string]any{}
	if priority, err := strconv.ParseFloat(string(jsonscan.Field(raw, "priority")), 64); err == nil && 0 <= priority && priority <= 1 {
		annotations["priority"] = priority
	}
	var audience []string
	for element := range jsonscan.Elements(jsonscan.Field(raw, "audience")) {
		if role, _ := jsonscan.String(element); (role == "user" || role == "assistant") && !slices.Contains(audience, role) {
			audience = append(audience, role)
			annotations["audience"] = audience
		}
	}
	return annotations
}
