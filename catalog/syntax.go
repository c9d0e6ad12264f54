package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// errMismatch starts the error for a value of the wrong kind.
var errMismatch = errors.New("expected")

// mismatch names the kind of the value that found starts with.
func mismatch(wanted string, found []byte) error {
	kind := quote(string(found))
	for start, name := range map[string]string{"{": "an object", "[": "a list", `"`: "a string", "null": "null", "true": "true", "false": "false"} {
		if bytes.HasPrefix(found, []byte(start)) {
			kind = name
		}
	}
	if startsNumber(found) {
		kind = "a number"
	}
	return fmt.Errorf("%w %s, found %s", errMismatch, wanted, kind)
}

func duplicateKey(key []byte) error {
	return fmt.Errorf("duplicate key %s: it is repeated in one object, so remove one", quote(string(key)))
}

func trailingComma(closing byte) error {
	return fmt.Errorf("JSON allows no comma before '%c'; remove it", closing)
}

// explain adds the way out to the faults that people leave in a file that they edit.
func explain(fault *jsonscan.Error, data []byte) error {
	before, next := data[:fault.Offset], data[fault.Offset]
	switch reason := fault.Reason; {
	case fault.OverLimit:
		return errDeep
	case strings.HasPrefix(reason, "duplicate key"):
		return fmt.Errorf("%s: it is repeated in one object, so remove one", reason)
	case strings.HasPrefix(reason, "unescaped"):
		return fmt.Errorf("a string holds a raw %q: it was cut off, or lacks an escape or its closing quote", next)
	case reason == "invalid UTF-8":
		return errors.New("the text is neither UTF-8 nor UTF-16; save the file as UTF-8")
	case next == '\\' && strings.HasPrefix(reason, `\u`), bytes.HasSuffix(before, []byte(`\`)):
		return fmt.Errorf("bad escape in a string: %s; write a backslash twice", reason)
	case strings.HasPrefix(reason, "expected a digit"), bytes.HasSuffix(before, []byte("0")) && startsNumber([]byte{next}):
		return errors.New("this is not a JSON number")
	case (next == '}' || next == ']') && bytes.HasSuffix(bytes.TrimSpace(before), []byte(",")):
		return trailingComma(next)
	}
	return errors.New(fault.Reason)
}
