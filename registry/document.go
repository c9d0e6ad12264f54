package registry

import (
	"bytes"
	"errors"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
)

// bounds is what a call's input or output must keep within.
type bounds struct {
	side      string   // "input" or "output", as the limit is named
	malformed abi.Code // the code for a document that is not a JSON object
	size      int64
	json      jsonscan.Limits
}

func inputBounds(l *Limits) bounds {
	return bounds{"input", abi.InvalidInput, l.Input, jsonscan.Limits{Depth: l.JSONDepth, Values: l.JSONValues}}
}

func outputBounds(l *Limits) bounds {
	return bounds{"output", abi.InvalidOutput, l.Output, jsonscan.Limits{Depth: l.JSONDepth, Values: l.JSONValues}}
}

// check returns doc if it is a JSON object within the bounds, and {} if it is absent.
func (b *bounds) check(doc []byte) ([]byte, error) {
	if int64(len(doc)) > b.size {
		return nil, b.tooLarge()
	}
	if isAbsent(doc) {
		return []byte("{}"), nil
	}
	if err := jsonscan.Check(doc, b.json); err != nil {
		if fault, ok := errors.AsType[*jsonscan.Error](err); ok && fault.OverLimit {
			return nil, abi.Errorf(abi.TooLarge, "the %s is over a limit: %w", b.side, err)
		}
		return nil, abi.Errorf(b.malformed, "the %s is not valid JSON: %w", b.side, err)
	}
	if !jsonscan.IsObject(doc) {
		start := text.Printable(text.Clip(string(doc[:min(len(doc), 64)]), 40))
		return nil, abi.Errorf(b.malformed, `the %s must be a JSON object, such as {"name": "value"}, but is %s`, b.side, start)
	}
	return doc, nil
}

// checkContent refuses content blocks that are not a JSON list within the bounds.
func (b *bounds) checkContent(content []byte) error {
	if int64(len(content)) > b.size {
		return b.tooLarge()
	}
	if jsonscan.Check(content, b.json) != nil || content[0] != '[' {
		return abi.Errorf(b.malformed, "the content is not a JSON list of blocks")
	}
	return nil
}

func (b *bounds) tooLarge() error {
	return abi.Errorf(abi.TooLarge, "the %s is over %s; make it smaller, or raise the tool's %[1]s limit", b.side, text.Size(b.size))
}

func isAbsent(doc []byte) bool {
	if len(doc) > 0 && doc[0] == '{' {
		return false
	}
	doc = bytes.Trim(doc, " \t\r\n")
	return len(doc) == 0 || string(doc) == "null"
}
