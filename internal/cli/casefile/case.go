package casefile

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
)

// Case is one call and what should come of it.
type Case struct {
	Name string
	Line int

	operation string // "" for the module's only one
	input     []byte
	replies   []reply
	// What is expected. Those that are not set go unchecked, but a call must
	// succeed unless failure is set.
	output, outputContains, content []byte
	failure                         *abi.Error // its Message is a part of the real one
	fuel                            int64
}

// reply is a canned answer to one call of a host function.
type reply struct {
	line            int
	function        string
	request, output []byte
	failure         *abi.Error
}

// codes are the ways in which a call of a loaded module, or a host function, can fail.
var codes = []string{
	string(abi.UnknownOperation), string(abi.InvalidInput), string(abi.InvalidOutput), string(abi.ToolError), string(abi.Denied),
	string(abi.Timeout), string(abi.Canceled), string(abi.OutOfFuel), string(abi.OutOfMemory), string(abi.TooLarge),
	string(abi.Trap), string(abi.Busy), string(abi.Unavailable), string(abi.Internal),
}

// cannable are the ABI's host functions that need a grant.
var cannable = slices.DeleteFunc(slices.Clone(convention.HostFunctions), isAlwaysGranted)

func isAlwaysGranted(function string) bool {
	return function == "log.write" || function == "progress.report"
}

func readCase(n node) (Case, error) {
	c := Case{Line: n.Line, input: []byte("{}")}
	err := fields{
		"name":           set(&c.Name, node.text),
		"operation":      set(&c.operation, node.text),
		"input":          set(&c.input, node.object),
		"host":           set(&c.replies, each(readReply)),
		"output":         set(&c.output, node.object),
		"outputContains": set(&c.outputContains, node.object),
		"content":        set(&c.content, node.list),
		"error":          set(&c.failure, readFailure),
		"fuel":           set(&c.fuel, node.fuel),
	}.read(n)
	if err == nil && c.failure != nil && (c.output != nil || c.outputContains != nil || c.content != nil) {
		err = n.errorf("a case expects an error or a result, not both")
	}
	c.Name = cmp.Or(c.Name, c.operation, "unnamed")
	return c, err
}

func readFailure(n node) (*abi.Error, error) {
	failure := &abi.Error{}
	code := set(&failure.Code, readCode)
	if n.Kind != yaml.MappingNode {
		return failure, code(n)
	}
	err := fields{"code": code, "message": set(&failure.Message, node.text), "toolCode": set(&failure.ToolCode, node.text)}.read(n)
	if err == nil && failure.Code == "" {
		err = n.errorf("an error needs a code")
	}
	return failure, err
}

func readCode(n node) (abi.Code, error) {
	code, err := n.text()
	if err == nil && !slices.Contains(codes, code) {
		err = n.errorf("%s is not an error code (a tool's own is written {code: tool_error, toolCode: NAME})%s", quote(code), choices(code, codes))
	}
	return abi.Code(code), err
}

func readReply(n node) (reply, error) {
	r := reply{line: n.Line}
	output := node{Node: &yaml.Node{Kind: yaml.MappingNode}}
	err := fields{
		"function": set(&r.function, node.text),
		"request":  set(&r.request, node.object),
		"output":   func(n node) (err error) { output = n; r.output, err = n.object(); return err },
		"error":    set(&r.failure, readFailure),
	}.read(n)
	switch {
	case err != nil:
	case r.function == "":
		err = n.errorf("a reply needs a function, such as http.request")
	case isAlwaysGranted(r.function):
		err = n.errorf("%s always works, and takes no reply; remove this one", r.function)
	case !convention.IsHostFunction(r.function):
		err = n.errorf("%s is not a host function%s", quote(r.function), choices(r.function, append(slices.Clone(cannable), "host.NAME")))
	case r.output != nil && r.failure != nil:
		err = n.errorf("a reply has an output or an error, not both")
	case r.failure != nil:
		r.failure.Message = cmp.Or(r.failure.Message, r.function+" failed, as the case asked")
	case r.function == httpFunction:
		r.output, err = readHTTPReply(output)
	}
	return r, err
}
