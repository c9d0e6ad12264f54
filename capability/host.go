package capability

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// Host makes a Go function the host function "host.<name>", which a tool can
// call once the result is among its grants. It panics if the name is empty or
// fn is nil.
//
// In and Out are structs, maps or pointers to them, converted as encoding/json
// does, except that a number in an any arrives as a [json.Number]. In is the
// guest's word, so fn must check it. Calls of fn may overlap. Its context and
// errors are those of a [Func].
func Host[In, Out any](name string, fn func(context.Context, In) (Out, error)) Set {
	name = "host." + strings.TrimPrefix(name, "host.")
	if name == "host." || fn == nil {
		panic("capability: Host needs a name and a function")
	}
	return Set{name: func(ctx context.Context, _ *Call, request []byte) ([]byte, error) {
		var in In
		decoder := json.NewDecoder(bytes.NewReader(request))
		decoder.UseNumber()
		if err := decoder.Decode(&in); err != nil {
			return nil, refusal(name, err)
		}
		out, err := fn(ctx, in)
		if err != nil {
			return nil, err
		}
		return encodeReply(name, out)
	}}
}

// refusal keeps back the text of err, which may come from the embedder's own
// UnmarshalJSON, unless that chose an abi.Error.
func refusal(name string, err error) error {
	if _, worded := errors.AsType[*abi.Error](err); worded {
		return err
	}
	message := "the request to " + name + " holds a value that the function does not accept"
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		message = "the request to " + name + ": " + mismatch.Field + ": got " + mismatch.Value + ", want " + mismatch.Type.Kind().String()
	}
	return &abi.Error{Code: abi.InvalidInput, Message: message, Cause: err}
}

func encodeReply(name string, out any) ([]byte, error) {
	text, err := jsonscan.AppendValue(nil, out)
	switch {
	case err == nil && string(text) == "null":
		return nil, nil
	case err == nil && text[0] == '{':
		return text, nil
	}
	return nil, &abi.Error{Code: abi.Internal, Message: "the result of " + name + " cannot be written as a JSON object", Cause: err}
}
