package main

import (
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/registry"
)

func TestThePromptShowsTheArgumentsAndNeedsAYesForEachCall(t *testing.T) {
	var shown strings.Builder
	ask := (&console{in: strings.NewReader("y\n\nyeah\n YES \r\ny"), err: &shown}).approver()
	for n, want := range []bool{true, false, false, true, false} {
		got, err := ask(t.Context(), registry.Approval{Uses: "tool.notes.delete", With: []byte("{\"id\":\"a\u200bb\"}"), Via: "code"})
		if got != want || err != nil {
			t.Errorf("answer %d: got %v, %v", n, got, err)
		}
	}
	if !strings.Contains(shown.String(), `"id": "a\u200bb"`) || !strings.Contains(shown.String(), "tool.notes.delete, called by code,") {
		t.Errorf("it showed:\n%s", &shown)
	}
}
