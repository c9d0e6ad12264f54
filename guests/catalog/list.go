package main

import (
	"strconv"

	tool "github.com/wasmtool/wasmtool/sdk/go"
	"github.com/wasmtool/wasmtool/sdk/go/catalog"
)

var listArguments = [...]string{"query", "cursor", "limit"}

func listServices(c *tool.Call, args []byte) ([]byte, error) {
	var given [len(listArguments)]string
	if err := arguments(args, listArguments[:], given[:]); err != nil {
		return nil, err
	}
	request := write(c.Buffer(len(args)+envelopeRoom), `{"limit":`, strconv.Itoa(clamp(given[2], defaultLimit, maxLimit)))
	reply, err := catalog.RawListServices(c, append(writeGiven(request, listArguments[:2], given[:2]), '}'))
	if err != nil {
		return nil, err
	}
	p := readPage(reply, "services")
	out := write(c.Buffer(len(reply)+envelopeRoom), `{"tool":"list_services","found":true,"data":{"count":`, or(p.count, "0"),
		`,"total_matched":`, p.total, `,"truncated":`, strconv.FormatBool(p.nextCursor() != ""))
	return write(p.writeNotes(out), `,"services":`, p.list, "}}"), nil
}
