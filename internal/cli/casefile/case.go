package casefile

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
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
	string(abi.Trap), string(abi.Busy), string(abi.RateLimited), string(abi.Unavailable), string(abi.Internal),
}

// cannable are the ABI's host functions that need a grant.
var cannable = slices.DeleteFunc(slices.Clone(convention.HostFunctions), isAlwaysGranted)

func isAlwaysGranted(function string) bool {
	return function == "log.write" || function == "progress.report"
}

func readCase(n yamlnode.Node) (Case, error) {
	if n.IsNull() { // a stray dash must not become a case that passes
		return Case{}, n.Expected("a case such as {input: {name: Ada}}")
	}
	c := Case{Line: n.Line, input: []byte("{}")}
	err := fields{
		"name":           yamlnode.Into(&c.Name, yamlnode.Text),
		"operation":      yamlnode.Into(&c.operation, yamlnode.Text),
		"input":          yamlnode.Into(&c.input, readObject),
		"host":           yamlnode.Into(&c.replies, yamlnode.ListOf("[{function: kv.get, output: {}}]", readReply)),
		"output":         yamlnode.Into(&c.output, readObject),
		"outputContains": yamlnode.Into(&c.outputContains, readObject),
		"content":        yamlnode.Into(&c.content, readList),
		"error":          yamlnode.Into(&c.failure, readFailure),
		"fuel":           yamlnode.Into(&c.fuel, readFuel),
	}.read(n)
	if err == nil && c.failure != nil && (c.output != nil || c.outputContains != nil || c.content != nil) {
		err = n.Errorf("a case expects an error or a result, not both")
	}
	c.Name = cmp.Or(c.Name, c.operation, "unnamed")
	return c, err
}

func readFailure(n yamlnode.Node) (*abi.Error, error) {
	failure := &abi.Error{}
	code := yamlnode.Into(&failure.Code, readCode)
	if n.Kind != yaml.MappingNode {
		return failure, code(n)
	}
	err := fields{"code": code, "message": yamlnode.Into(&failure.Message, yamlnode.Text), "toolCode": yamlnode.Into(&failure.ToolCode, yamlnode.Text)}.read(n)
	if err == nil && failure.Code == "" {
		err = n.Errorf("an error needs a code")
	}
	return failure, err
}

func readCode(n yamlnode.Node) (abi.Code, error) {
	code, err := yamlnode.Text(n)
	if err == nil && !slices.Contains(codes, code) {
		err = n.Errorf("%s is not an error code (a tool's own is written {code: tool_error, toolCode: NAME})%s", yamlnode.Quote(code), yamlnode.Choices(code, codes))
	}
	return abi.Code(code), err
}

func readReply(n yamlnode.Node) (reply, error) {
	r := reply{line: n.Line}
	output := yamlnode.Node{Node: &yaml.Node{Kind: yaml.MappingNode}}
	err := fields{
		"function": yamlnode.Into(&r.function, yamlnode.Text),
		"request":  yamlnode.Into(&r.request, readObject),
		"output":   func(n yamlnode.Node) (err error) { output = n; r.output, err = readObject(n); return err },
		"error":    yamlnode.Into(&r.failure, readFailure),
	}.read(n)
	switch {
	case err != nil:
	case r.function == "":
		err = n.Errorf("a reply needs a function, such as http.request")
	case isAlwaysGranted(r.function):
		err = n.Errorf("%s always works, and takes no reply; remove this one", r.function)
	case !convention.IsHostFunction(r.function):
		err = n.Errorf("%s is not a host function%s", yamlnode.Quote(r.function), yamlnode.Choices(r.function, append(slices.Clone(cannable), "host.NAME")))
	case r.output != nil && r.failure != nil:
		err = n.Errorf("a reply has an output or an error, not both")
	case r.failure != nil:
		r.failure.Message = cmp.Or(r.failure.Message, r.function+" failed, as the case asked")
	case r.function == httpFunction:
		r.output, err = readHTTPReply(output)
	}
	return r, err
}
