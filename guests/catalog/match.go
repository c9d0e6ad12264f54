package main

import (
	"strconv"

	tool "github.com/wasmtool/wasmtool/sdk/go"
	"github.com/wasmtool/wasmtool/sdk/go/catalog"
)

const defaultMatches, maxMatches = 3, 20

var matchArguments = [...]string{"line", "service", "limit"}

func patternMatch(c *tool.Call, args []byte) ([]byte, error) {
	var given [len(matchArguments)]string
	if err := arguments(args, matchArguments[:], given[:]); err != nil {
		return nil, err
	}
	if err := requireText("line", given[0]); err != nil {
		return nil, err
	}
	request := write(c.Buffer(len(args)+envelopeRoom), `{"limit":`, strconv.Itoa(clamp(given[2], defaultMatches, maxMatches)))
	reply, err := catalog.RawMatch(c, append(writeGiven(request, matchArguments[:2], given[:2]), '}'))
	if err != nil {
		return nil, err
	}
	p := readPage(reply, "patterns")
	count := or(p.count, "0")
	out := write(c.Buffer(len(reply)+envelopeRoom), `{"tool":"pattern_match","found":`, strconv.FormatBool(count != "0"), `,"data":{"count":`, count)
	return write(p.writeNotes(out), `,"patterns":`, p.list, "}}"), nil
}
