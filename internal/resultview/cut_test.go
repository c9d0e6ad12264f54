package resultview

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

func TestCutSaysWhatIsMissing(t *testing.T) {
	long := strings.Repeat("é", 5000)
	for _, test := range []struct{ output, content, want string }{
		{`{"ok":true,"data":{"rows":[` + strings.Repeat(`{"a":1},`, 499) + `{}],"next":"c"},"took":1}`, "", "of the 500 items of data.rows, and the fields next, took. "},
		{`{"page":"` + long + `"}`, `[{"type":"text","text":"a"}]`, " KiB of page; 1 of 1 content blocks. "},
		{"", `[{"type":"text","text":"` + long + `"}]`, " KiB of the text. "},
		{`{"n":1}`, `[{"type":"image","data":"` + long + `"},{"type":"text","text":"a"}]`, "Left out: 1 of 2 content blocks. "},
	} {
		var output []byte
		if test.output != "" {
			output = []byte(test.output)
		}
		got := string(Cut(output, []byte(test.content), []byte(`{"properties":{"query":{},"limit":{}}}`), 2000))
		if !strings.Contains(got, test.want) || !strings.Contains(got, "Its arguments are: query, limit.") {
			t.Errorf("no %q in %s", test.want, got)
		}
	}
}

func TestCutKeepsToEveryLimit(t *testing.T) {
	key := strings.Repeat("\x01", 50)
	output, _ := json.Marshal(map[string]any{"a": strings.Repeat("\"€\n", 100), key: map[string]any{key: make([]int, 600), "z" + key: 1}})
	for limit := MinLimit; limit < len(output); limit++ {
		got := Cut(output, nil, []byte(`{"properties":`+string(output)+`}`), limit)
		start, _ := textOf(got[1:])
		if len(got) > limit || jsonscan.Check(got, jsonscan.Limits{}) != nil || len(start) == 0 || !strings.HasPrefix(string(output), string(start)) {
			t.Fatalf("within %d: %s", limit, got)
		}
	}
}
