package lockfile

import (
	"encoding/json"
	"strings"
	"testing"
)

var sample = Lock{"tool": {
	Source: "oci://example.com/tool:1", Digest: "sha256:" + strings.Repeat("a", 64), SHA256: strings.Repeat("b", 64),
	Manifest: json.RawMessage("{\"description\":\"café <\u202e\U000E0041>\"}"),
}}

func TestInvisibleTextShowsInTheFileAndSurvivesIt(t *testing.T) {
	content, err := sample.Encode()
	if want := `"café <\u202e\udb40\udc41>"`; err != nil || !strings.Contains(string(content), want) {
		t.Fatalf("got %s, %v", content, err)
	}
	lock, err := parse(strings.NewReader(string(content)))
	var said struct{ Description string }
	if err != nil || json.Unmarshal(lock["tool"].Manifest, &said) != nil || said.Description != "café <\u202e\U000E0041>" {
		t.Errorf("got %q, %v", said.Description, err)
	}
}

func TestABadLockNamesItsFault(t *testing.T) {
	content, _ := sample.Encode()
	for _, test := range []struct{ old, bad, words string }{
		{`"version": 1`, `"version": 2`, "reads version 1, not 2"},
		{`  "tools"`, "<<<<<<< HEAD\n  \"tools\"", "merge conflict"},
		{`"tools"`, `"tolls"`, "no object named tools"},
		{`"sha256": "b`, `"sha256": "../`, "sha256 or manifest is missing or malformed"},
		{`"manifest"`, `"other"`, "sha256 or manifest is missing or malformed"},
		{`"imports": null`, `"imports": 1`, "imports has the wrong type"},
		{"\n}", "", "not JSON"},
	} {
		_, err := parse(strings.NewReader(strings.Replace(string(content), test.old, test.bad, 1)))
		if err == nil || !strings.Contains(err.Error(), test.words) {
			t.Errorf("%s: got %v", test.bad, err)
		}
	}
}
