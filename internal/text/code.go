package text

// ErrorCode writes an error's code with the tool's own, as in "tool_error (not_found)".
// The SDKs send "tool_error" for an error with no code of its own, which is said once.
func ErrorCode[Code ~string](code Code, toolCode string) string {
	if toolCode == "" || toolCode == string(code) {
		return string(code)
	}
	return string(code) + " (" + toolCode + ")"
}
