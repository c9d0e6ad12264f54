// Package tool is the SDK for writing wasmtool tools in Go.
//
// A tool is a main package that registers its operations in init. Its main
// function is empty and never runs.
//
//	func init() {
//		tool.Handle("greet", "Greets a person.", func(c *tool.Call, in In) (Out, error) {
//			return Out{Text: "hello " + in.Name}, nil
//		})
//	}
//
//	func main() {}
//
// Build it with GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared.
//
// The host runs the init functions once, takes a snapshot of memory, and starts
// every call from that snapshot. Set-up in init is therefore free for a call,
// and whatever a handler changes is gone by the next one. The top-level
// functions of math/rand, math/rand/v2 and crypto/rand give new numbers in each
// call; a generator or a key that init made is the same in all of them, unless
// the tool calls [DisableReseed]. [WarmUp] gets a library's lazy set-up into the
// snapshot too.
//
// [Handle] infers schemas from Go types and [HandleRaw] works on JSON text.
// Package tooltest runs either under plain go test.
package tool

import (
	"strconv"

	"github.com/wasmtool/wasmtool/sdk/go/internal/rawjson"
)

// Info is what a tool says of itself.
type Info struct {
	Name        string // "tool" if empty
	Version     string
	Description string
}

// An Option adjusts an operation when it is registered.
type Option func(*operation)

type operation struct {
	name, description         string
	inputSchema, outputSchema string
	readOnly                  bool
	handle                    func(*Call, []byte) ([]byte, error)
	warm                      func() // optional set-up before the snapshot
}

// A module is one tool, and its exports are global, so these are too.
var (
	info           Info
	operations     []*operation
	reseedDisabled bool
)

// Describe sets the tool's name, version and description. Call it from init.
func Describe(i Info) { info = i }

// DisableReseed withdraws the manifest's claim that the tool gets new random
// numbers in every call. Call it from init if the tool, or a library in it, seeds
// a generator of its own at start-up: the SDK can renew only the Go runtime's.
//
// The host then runs the init functions before each call, which adds milliseconds
// to it. The host reads the manifest from a start-up with no environment variables,
// arguments or files, so do not make the call depend on those.
func DisableReseed() { reseedDisabled = true }

// ReadOnly declares that the operation changes nothing outside the call.
func ReadOnly() Option { return func(op *operation) { op.readOnly = true } }

// InputSchema gives the JSON Schema against which the host checks the
// arguments. It replaces an inferred one.
func InputSchema(schema string) Option { return func(op *operation) { op.inputSchema = schema } }

// OutputSchema gives the JSON Schema against which the host checks the output.
// It replaces an inferred one.
func OutputSchema(schema string) Option { return func(op *operation) { op.outputSchema = schema } }

// HandleRaw registers an operation that works on JSON text. Call it from init.
// It panics if the name is empty or taken.
//
// The handler gets a well-formed JSON object, valid until it returns, and gives
// one back; nil stands for {}. Building the output in [Call.Buffer] saves a copy.
func HandleRaw(name, description string, handler func(c *Call, args []byte) ([]byte, error), options ...Option) {
	register(name, description, options).handle = handler
}

func register(name, description string, options []Option) *operation {
	if name == "" {
		panic("tool: an operation needs a name")
	}
	if find([]byte(name)) != nil {
		panic("tool: operation " + strconv.Quote(name) + " is registered twice")
	}
	op := &operation{name: name, description: description}
	for _, apply := range options {
		apply(op)
	}
	operations = append(operations, op)
	return op
}

func find(name []byte) *operation {
	for _, op := range operations {
		if op.name == string(name) {
			return op
		}
	}
	return nil
}

// manifest is written by hand so that a tool with only raw handlers does not
// link the encoder of encoding/json.
func manifest(canReseed bool) []byte {
	name := info.Name
	if name == "" {
		name = "tool"
	}
	out := rawjson.AppendString([]byte(`{"name":`), name)
	out = appendText(out, "version", info.Version)
	out = appendText(out, "description", info.Description)
	out = strconv.AppendBool(append(out, `,"reseeds":`...), canReseed && !reseedDisabled)
	out = append(out, `,"operations":[`...)
	for i, op := range operations {
		if i > 0 {
			out = append(out, ',')
		}
		out = op.appendTo(out)
	}
	return append(out, "]}"...)
}

func (op *operation) appendTo(out []byte) []byte {
	out = rawjson.AppendString(append(out, `{"name":`...), op.name)
	out = appendText(out, "description", op.description)
	if op.inputSchema != "" {
		out = append(append(out, `,"inputSchema":`...), op.inputSchema...)
	}
	if op.outputSchema != "" {
		out = append(append(out, `,"outputSchema":`...), op.outputSchema...)
	}
	out = strconv.AppendBool(append(out, `,"readOnly":`...), op.readOnly)
	return append(out, '}')
}

// appendText adds a further string member to an open object, unless it is empty.
func appendText(out []byte, key, value string) []byte {
	if value == "" {
		return out
	}
	out = append(append(append(out, `,"`...), key...), `":`...)
	return rawjson.AppendString(out, value)
}
