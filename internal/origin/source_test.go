package origin

import (
	"strings"
	"testing"
)

func TestSourcesAreParsedAndShownWithoutSecrets(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("0", 64)
	for text, want := range map[string]string{
		"oci://example.com/acme/tool":              "oci://example.com/acme/tool:latest",
		"oci://[::1]:5000/tool:1.2" + digest:       "oci://[::1]:5000/tool:1.2",
		"oci://example.com/tool" + digest:          "oci://example.com/tool" + digest,
		"https://example.com/a.wasm?token=hunter2": "https://example.com/a.wasm",
		"https://me:hunter2@example.com/a.wasm":    "holds a login",
		"oci://me:hunter2@example.com/tool":        "holds a login",
		"http://example.com/a.wasm":                "or an https:// URL",
		"oci://tool:1":                             "a host and a repository",
		"oci://example.com/Acme/tool":              "lower-case",
		"oci://example.com/../tool":                "lower-case",
		"oci://example.com/tool:":                  "a tag has",
		"oci://example.com/tool@sha256:abc":        "64 lower-case",
	} {
		source, err := Parse(text)
		if err == nil && source.String() != want || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2")) || !IsRemote(text) {
			t.Errorf("%s: got %s, %v", text, source, err)
		}
	}
	for _, path := range []string{"a.wasm", "C://tools/a.wasm", "./odd://a.wasm"} {
		if IsRemote(path) {
			t.Errorf("%s is taken for a URL", path)
		}
	}
}
