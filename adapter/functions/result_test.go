package functions

import (
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/registry"
)

func TestAReplySaysNothingTwice(t *testing.T) {
	for output, text := range map[string]string{`{"text":"a page"}`: `"a page"`, `{"n":1}`: `"{\"n\": 1}"`} {
		reply := new(Set).successReply("f", registry.Result{Output: []byte(output), Content: []byte(`[{"type":"text","text":` + text + `}]`)})
		if string(reply) != `{"output":`+output+`}` {
			t.Errorf("got %s", reply)
		}
	}
}

func TestWithMaxResultCutsAReply(t *testing.T) {
	set := &Set{functions: []Function{{Name: "f", Parameters: []byte(`{"properties":{"limit":{}}}`)}}}
	result := registry.Result{Output: []byte(`{"rows":[` + strings.Repeat(`"row",`, 999) + `"row"]}`)}
	reply := string(set.WithMaxResult(2000).successReply("f", result))
	if len(reply) > 2000 || !strings.Contains(reply, "of the 1000 items of rows") || !strings.Contains(reply, "arguments are: limit") {
		t.Errorf("got %s", reply)
	}
	if whole := set.successReply("f", result); len(whole) < len(result.Output) {
		t.Errorf("the first Set cuts too: %s", whole)
	}
}
