package main

import (
	"github.com/tidwall/gjson"

	tool "github.com/wasmtool/wasmtool/sdk/go"
	"github.com/wasmtool/wasmtool/sdk/go/catalog"
)

// The fields of a history, and what stands for each when the host leaves it out.
var (
	historyFields = [...]string{"template", "source", "service", "rule_name", "verdict", "tags", "count", "baseline", "first_seen", "last_seen"}
	historyBlanks = [len(historyFields)]string{`""`, `""`, `""`, `""`, `""`, "[]", "0", "0", `""`, `""`}
)

func patternHistory(c *tool.Call, args []byte) ([]byte, error) {
	var given [1]string
	if err := arguments(args, []string{"pattern_id"}, given[:]); err != nil {
		return nil, err
	}
	id := given[0]
	if err := requireText("pattern_id", id); err != nil {
		return nil, err
	}
	reply, err := catalog.RawGet(c, write(c.Buffer(len(id)+len(`{"id":}`)), `{"id":`, id, "}"))
	if err != nil {
		return nil, err
	}

	out := write(c.Buffer(len(id)+len(reply)+envelopeRoom), `{"tool":"pattern_history",`)
	pattern := gjson.Get(view(reply), "pattern")
	if !pattern.IsObject() {
		return write(writeAge(write(out, `"found":false,"data":{"pattern_id":`, id), reply), "}}"), nil
	}
	values := historyBlanks
	pick(pattern.Raw, historyFields[:], values[:])
	out = write(out, `"found":true,"data":{"pattern_id":`, id)
	for i, value := range values {
		out = write(out, `,"`, historyFields[i], `":`, value)
	}
	return write(writeAge(out, reply), "}}"), nil
}
