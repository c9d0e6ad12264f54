// Package resultview decides what a model is shown of a call's result, for MCP
// and function calling alike: nothing twice, and no more than the host allows.
//
// It reads an output and a list of content blocks that the registry has checked.
package resultview

import (
	"bytes"
	"slices"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// Overlap says how an output relates to the content blocks beside it.
type Overlap int

const (
	// Distinct is an output that says what the blocks do not.
	Distinct Overlap = iota
	// Empty is an output of {} beside blocks.
	Empty
	// SameText is an output that only wraps the blocks' text, as {"text": ...}.
	SameText
	// SameJSON is an output that a text block spells out.
	SameJSON
)

// Compare finds the overlap. It is common with plugins, which answer in blocks,
// so that their output is made from the text of those.
func Compare(output, content []byte) Overlap {
	blocks, fields := count(jsonscan.Elements(content)), 0
	if blocks == 0 {
		return Distinct
	}
	for range jsonscan.Members(output) {
		fields++
	}
	if fields == 0 {
		return Empty
	}
	var texts [][]byte
	for block := range jsonscan.Elements(content) {
		if text, ok := textOf(block); ok {
			texts = append(texts, text)
		}
	}
	if len(texts) == 0 {
		return Distinct
	}
	joined := texts[0]
	if len(texts) > 1 {
		joined = bytes.Join(texts, []byte("\n"))
	}
	if wrapped := jsonscan.Field(output, "text"); fields == 1 && isString(wrapped) && bytes.Equal(jsonscan.Unquote(wrapped), joined) {
		return SameText
	}
	if slices.ContainsFunc(append(texts, joined), func(text []byte) bool { return sameTokens(text, output) }) {
		return SameJSON
	}
	return Distinct
}

// Repeats reports whether a block adds nothing to an output with that overlap.
func Repeats(block, output []byte, overlap Overlap) bool {
	if overlap != SameText && overlap != SameJSON {
		return false
	}
	text, isText := textOf(block)
	return isText && (overlap == SameText || sameTokens(text, output))
}

// textOf returns the text of a text block, and false for any other.
func textOf(block []byte) ([]byte, bool) {
	if kind, _ := jsonscan.String(jsonscan.Field(block, "type")); kind == "text" {
		if text := jsonscan.Field(block, "text"); isString(text) {
			return jsonscan.Unquote(text), true
		}
	}
	return nil, false
}

func isString(raw []byte) bool { return len(raw) > 0 && raw[0] == '"' }

// sameTokens reports whether two documents differ only in white space.
func sameTokens(a, b []byte) bool {
	for token := range jsonscan.Tokens(a) {
		var same bool
		if b, same = bytes.CutPrefix(b[jsonscan.SkipSpace(b, 0):], token); !same {
			return false
		}
	}
	return jsonscan.SkipSpace(b, 0) == len(b)
}
