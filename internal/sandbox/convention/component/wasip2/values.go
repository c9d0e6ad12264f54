package wasip2

import "github.com/wasmtool/wasmtool/internal/sandbox/wit"

// The values of an option and of a result.
var (
	none   = wit.Case{}
	done   = wit.Case{}
	failed = wit.Case{Index: 1}
)

func success(value wit.Value) wit.Case { return wit.Case{Payload: value} }
func failure(cause wit.Value) wit.Case { return wit.Case{Index: 1, Payload: cause} }

// call is the implementation of a function.
type call = func(h *Host, args []wit.Value) (wit.Value, error)

func always(result wit.Value) call {
	return func(*Host, []wit.Value) (wit.Value, error) { return result, nil }
}
