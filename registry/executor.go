package registry

import "context"

// ToolExecutor runs tool calls. [Registry] and [MockExecutor] implement it.
type ToolExecutor interface {
	Call(ctx context.Context, req ToolCallRequest) (ToolCallResponse, error)
}

// ToolCallRequest asks for one operation of one tool.
type ToolCallRequest struct {
	// Uses has the form tool.<name>.<operation>.
	Uses string `json:"uses"`
	// With holds the arguments: anything that encoding/json can encode.
	With map[string]any `json:"with,omitempty"`
}

// ToolCallResponse is the result of a call.
type ToolCallResponse struct {
	// Output is never nil when it comes from a Registry. A guest's numbers
	// arrive as json.Number, so none is rounded.
	Output map[string]any `json:"output"`
	Meta   ToolCallMeta   `json:"meta"`
}

// ToolCallMeta says what a call cost, whether or not it succeeded. Later
// releases may add fields.
type ToolCallMeta struct {
	// DurationMs is the time by the wall clock, without the loading of the module.
	DurationMs int64 `json:"durationMs"`
	// CostUSD is the tool's price, or 0 if the call was refused before dispatch,
	// plus the prices of the calls that it made.
	CostUSD float64 `json:"costUsd"`
	// DurationUs is DurationMs in microseconds.
	DurationUs int64 `json:"durationUs"`
	// Fuel is the work done by the guest, and by the host functions and tools that it called.
	Fuel int64 `json:"fuel"`
	// MemoryBytes is the size of the guest's memory when the call ended.
	MemoryBytes int64 `json:"memoryBytes"`
	// HostCalls is how often the guest called a host function.
	HostCalls int `json:"hostCalls"`
}

// MockExecutor is a [ToolExecutor] for tests. It answers with Fn if that is
// set, else with Err if that is set, else with Resp.
type MockExecutor struct {
	Resp ToolCallResponse
	Err  error
	Fn   func(ctx context.Context, req ToolCallRequest) (ToolCallResponse, error)
}

// Call implements [ToolExecutor].
func (m MockExecutor) Call(ctx context.Context, req ToolCallRequest) (ToolCallResponse, error) {
	switch {
	case m.Fn != nil:
		return m.Fn(ctx, req)
	case m.Err != nil:
		return ToolCallResponse{}, m.Err
	}
	return m.Resp, nil
}
