package convention

import (
	"bytes"
	"encoding/base64"
	"errors"
	"unicode/utf8"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// PlainSchema tells a model how to call a guest that has no schema of its own.
const PlainSchema = `{"type":"object","properties":{"rawInput":{"type":"string",` +
	`"description":"The input, as plain text. Without it, or beside other arguments, the input is all the arguments as JSON."}}}`

// PlainInput is what a guest of another convention reads: the text of
// {"rawInput": "..."}, or else the arguments as JSON.
func PlainInput(with []byte) []byte { return TextOr(with, "rawInput") }

// TextOr returns the string in an object that has only that key, and any other
// object as it is.
func TextOr(object []byte, only string) []byte {
	var raw []byte
	for key, value := range jsonscan.Members(object) {
		if string(key) != only {
			return object
		}
		raw = value
	}
	if text, ok := jsonscan.String(raw); ok {
		return []byte(text)
	}
	return object
}

// PlainOutput turns such a guest's result into an output: a JSON object as it
// is, and any other text as {"text": ...}. Bytes that are not UTF-8 would be lost
// there, so such a result is also given whole in "base64".
func PlainOutput(result []byte, limits jsonscan.Limits) ([]byte, error) {
	if jsonscan.IsObject(result) {
		err := jsonscan.Check(result, limits)
		if err == nil {
			return bytes.TrimSpace(result), nil
		}
		if scan, ok := errors.AsType[*jsonscan.Error](err); ok && scan.OverLimit {
			return nil, CheckOutput(result, limits)
		}
	}
	output := jsonscan.AppendString([]byte(`{"text":`), string(result))
	if !utf8.Valid(result) {
		output = append(base64.StdEncoding.AppendEncode(append(output, `,"base64":"`...), result), '"')
	}
	return append(output, '}'), nil
}
