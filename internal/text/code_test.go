package text

import "testing"

func TestErrorCodeNamesACodeOnce(t *testing.T) {
	for toolCode, want := range map[string]string{"not_found": "tool_error (not_found)", "tool_error": "tool_error", "": "tool_error"} {
		if got := ErrorCode("tool_error", toolCode); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
