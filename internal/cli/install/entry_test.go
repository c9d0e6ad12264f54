package install

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/wasmtool/wasmtool/internal/origin"
)

func TestAnEntryKeepsTheLayoutOfItsConfig(t *testing.T) {
	entry := newEntry{name: "w", source: "oci://h/w:1"}
	const block, flow = "  w:\n    module: oci://h/w:1\n", `"w": {"module": "oci://h/w:1"}`
	for _, test := range [][2]string{
		{"", "tools:\n" + block},
		{"# only a comment", "# only a comment\ntools:\n" + block},
		{"---\n", "---\ntools:\n" + block},
		{"limits: {timeout: 5s}  # why", "limits: {timeout: 5s}  # why\ntools:\n" + block},
		{"---\nversion: 1\n...\n", "---\nversion: 1\ntools:\n" + block + "...\n"},
		{"tools:\n\n# next\nversion: 1\n", "tools:\n" + block + "\n# next\nversion: 1\n"},
		{"tools: {}  # none\n", "tools:  # none\n" + block},
		{"tools: ~\n", "tools:\n" + block},
		{"tools:\n  a:\n    type: mock\n    # kept\n\n# next\nversion: 1\n", "tools:\n  a:\n    type: mock\n    # kept\n" + block + "\n# next\nversion: 1\n"},
		{"tools:\n  a:\n    description: |\n      # text\n", "tools:\n  a:\n    description: |\n      # text\n" + block},
		{"tools:\n    a:   {type: mock}\n", "tools:\n    a:   {type: mock}\n    w:\n        module: oci://h/w:1\n"},
		{" tools:\n   a: &a {type: mock}\n   b: *a\n", " tools:\n   a: &a {type: mock}\n   b: *a\n   w:\n     module: oci://h/w:1\n"},
		{"tools: {é: {type: mock}}\n", "tools: {" + flow + ", é: {type: mock}}\n"},
		{"{\n  \"tools\": {}\n}\n", "{\n  \"tools\": {" + flow + "}\n}\n"},
		{`{"version": 1}`, `{"tools": {` + flow + `}, "version": 1}`},
	} {
		for name, save := range map[string]func(string) string{
			"UTF-8": func(s string) string { return s },
			"UTF-16": func(s string) string {
				saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(s, "\n", "\r\n"))
				return saved
			},
			"BOM": func(s string) string { return "\uFEFF" + s },
		} {
			if name == "UTF-16" && !strings.Contains(test[0], "\n") {
				continue // it shows no line end to follow
			}
			if got, err := entry.addTo([]byte(save(test[0]))); string(got) != save(test[1]) || err != nil {
				t.Errorf("%q as %s became %q, %v", test[0], name, got, err)
			}
		}
	}
}

func TestAnEntryThatWouldChangeAnotherIsRefused(t *testing.T) {
	// The blank line is part of the description, and would end up after the entry.
	if got, err := (newEntry{name: "w", source: "oci://h/w:1"}).addTo([]byte("tools:\n  a:\n    description: |+\n      text\n\n")); err == nil {
		t.Errorf("got %q", got)
	}
}

func TestAnEntryQuotesWhatYAMLWouldMisread(t *testing.T) {
	entry := newEntry{name: "null", source: "https://h/a b.wasm#x", signer: origin.Signer{KeyFile: "keys, old/a.pub"}, comments: []string{"grants:"}}
	got, err := entry.addTo(nil)
	want := `version: 1
tools:
  "null":
    module: "https://h/a b.wasm#x"
    signer: {key: "keys, old/a.pub"}
    # It could use these. Uncomment what you choose to grant.
    # grants:
`
	if string(got) != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAGrantThatIsCommentedOutStaysWithItsTool(t *testing.T) {
	const ours, rest = "tools:\n  ours:\n    module: a.wasm\n#    grants:\n\n#      kv: true\n", "\n# Limits:\n#   none yet\n"
	got, err := newEntry{name: "theirs", source: "oci://example.com/b:1"}.addTo([]byte(ours + rest))
	if want := ours + "  theirs:\n    module: oci://example.com/b:1\n" + rest; err != nil || string(got) != want {
		t.Errorf("got %v:\n%s", err, got)
	}
}
