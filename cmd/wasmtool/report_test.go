package main

import (
	"testing"

	"github.com/wasmtool/wasmtool/abi"
)

func TestFailureTextNamesACodeOnce(t *testing.T) {
	for toolCode, want := range map[string]string{
		"not_found":  "tool_error (not_found): no good",
		"tool_error": "tool_error: no good", // what the SDKs send for an error with no code of its own
	} {
		if got := failureText(&abi.Error{Code: abi.ToolError, ToolCode: toolCode, Message: "no good"}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
