package main

import (
	"strconv"

	"github.com/tidwall/gjson"

	tool "github.com/wasmtool/wasmtool/sdk/go"
	"github.com/wasmtool/wasmtool/sdk/go/catalog"
)

const defaultTop, maxTop = 5, 20

var summaryFields = [...]string{"id", "template", "count", "baseline", "verdict"}

func describeService(c *tool.Call, args []byte) ([]byte, error) {
	var given [2]string
	if err := arguments(args, []string{"service", "top_patterns"}, given[:]); err != nil {
		return nil, err
	}
	name, top := given[0], clamp(given[1], defaultTop, maxTop)
	if err := requireText("service", name); err != nil {
		return nil, err
	}
	reply, err := catalog.RawServices(c, write(c.Buffer(len(name)+len(`{"name":}`)), `{"name":`, name, "}"))
	if err != nil {
		return nil, err
	}
	service := gjson.Get(view(reply), "services.0")
	if !service.Exists() {
		out := write(c.Buffer(len(name)+envelopeRoom), `{"tool":"describe_service","found":false,"data":{"service":`, name)
		return write(writeAge(out, reply), "}}"), nil
	}

	// The count comes from the search, so that it agrees with the list even if
	// the catalog is replaced between the two host calls.
	found, err := catalog.RawSearch(c, write(c.Buffer(len(name)+envelopeRoom),
		`{"service":`, name, `,"order_by":"count_desc","limit":`, strconv.Itoa(top), "}"))
	if err != nil {
		return nil, err
	}
	p := readPage(found, "patterns")
	stored := [...]string{name, `""`}
	pick(service.Raw, []string{"name", "first_seen"}, stored[:])
	out := write(c.Buffer(len(reply)+len(found)+envelopeRoom),
		`{"tool":"describe_service","found":true,"data":{"service":`, stored[0], `,"first_seen":`, stored[1], `,"pattern_count":`, p.total)
	return write(appendSummaries(write(writeAge(out, reply), `,"top_patterns":[`), p.list), "]}}"), nil
}

func appendSummaries(out []byte, patterns string) []byte {
	opening := `{"id":`
	gjson.Parse(patterns).ForEach(func(_, pattern gjson.Result) bool {
		values := [len(summaryFields)]string{`""`, `""`, "0", "0", ""}
		pick(pattern.Raw, summaryFields[:], values[:])
		out = write(out, opening, values[0])
		for i := 1; i < len(values); i++ {
			if values[i] != "" {
				out = write(out, `,"`, summaryFields[i], `":`, values[i])
			}
		}
		out, opening = append(out, '}'), `,{"id":`
		return true
	})
	return out
}
