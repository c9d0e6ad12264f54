package main

import (
	"strconv"

	tool "github.com/wasmtool/wasmtool/sdk/go"
	"github.com/wasmtool/wasmtool/sdk/go/catalog"
)

const defaultLimit, maxLimit = 20, 100

// The places in searchArguments. Those before argSince are echoed in the output.
const (
	argSince = 4 + iota
	argUntil
	argFirstSeenSince
	argTag
	argOrder
	argCursor
	argLimit
)

var searchArguments = [...]string{"query", "service", "verdict", "rule_name", "since", "until", "first_seen_since", "tag", "order_by", "cursor", "limit"}

func patternSearch(c *tool.Call, args []byte) ([]byte, error) {
	var given [len(searchArguments)]string
	if err := arguments(args, searchArguments[:], given[:]); err != nil {
		return nil, err
	}
	given[argOrder] = or(given[argOrder], `"count_desc"`)
	limit := clamp(given[argLimit], defaultLimit, maxLimit)

	request := write(c.Buffer(len(args)+envelopeRoom), `{"limit":`, strconv.Itoa(limit))
	request = writeGiven(request, searchArguments[:argLimit], given[:argLimit])
	reply, err := catalog.RawSearch(c, write(request, `,"hint":true}`))
	if err != nil {
		return nil, err
	}
	p := readPage(reply, "patterns")
	total, _ := strconv.Atoi(p.total)
	truncated := p.nextCursor() != ""
	if p.count == "" { // the host counts only later pages
		p.count, truncated = strconv.Itoa(min(total, limit)), total > limit
	}

	out := write(c.Buffer(len(reply)+len(args)+envelopeRoom), `{"tool":"pattern_search","found":true,"data":{"count":`, p.count,
		`,"total_matched":`, p.total, `,"truncated":`, strconv.FormatBool(truncated))
	out = write(p.writeNotes(out), `,"order_by":`, given[argOrder])
	for i, value := range given[:argSince] {
		out = write(out, `,"`, searchArguments[i], `":`, or(value, `""`))
	}
	return write(out, `,"patterns":`, p.list, "}}"), nil
}
