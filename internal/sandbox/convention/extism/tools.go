package extism

import (
	"errors"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
)

// protocol is a way for a plugin to offer MCP tools through two exports.
type protocol struct {
	list, listRequest string
	// A call's request is {"name", "arguments"} between head and tail.
	call, head, tail string
}

var protocols = []*protocol{
	{ // hyper-mcp v2. Its plugins report progress only to a request that has a token.
		list: "list_tools", listRequest: `{"context":{"id":1,"_meta":{}}}`,
		call: "call_tool", head: `{"request":`, tail: `,"context":{"id":1,"_meta":{"progressToken":"call"}}}`,
	},
	{list: "describe", call: "call", head: `{"params":`, tail: `}`}, // mcp.run and hyper-mcp v1
}

// errNotTools means that a plugin only happens to use a protocol's names.
var errNotTools = errors.New("the plugin describes no tools")

func findProtocol(entries map[string]int) *protocol {
	for _, p := range protocols {
		_, lists := entries[p.list]
		if _, calls := entries[p.call]; lists && calls {
			return p
		}
	}
	return nil
}

func (s *session) describeTools(p *protocol) (abi.Manifest, error) {
	manifest := abi.Manifest{Name: "plugin"}
	reply, failure, err := s.run(p.list, []byte(p.listRequest), convention.MaxManifestBytes)
	switch {
	case err != nil:
		return manifest, err
	case failure != nil:
		return manifest, abi.Errorf(abi.InvalidModule, "its function %s failed: %s", p.list, failure.Message)
	case !jsonscan.IsObject(reply):
		return manifest, errNotTools
	}
	if err := jsonscan.Check(reply, convention.ManifestLimits); err != nil {
		return manifest, abi.Errorf(abi.InvalidModule, "the reply of its function %s is not valid JSON: %v", p.list, err)
	}
	tools := jsonscan.Field(reply, "tools")
	if tools == nil {
		if jsonscan.Field(reply, "name") == nil {
			return manifest, errNotTools
		}
		tools = append(append([]byte{'['}, reply...), ']') // early plugins describe one bare tool
	}
	manifest.Operations, err = convention.ParseOperations(tools, func(tool []byte, operation *abi.Operation) {
		operation.ReadOnly = string(jsonscan.Field(jsonscan.Field(tool, "annotations"), "readOnlyHint")) == "true"
	})
	return manifest, err
}

func (s *session) callTool(p *protocol, name string, with []byte) (abi.Response, error) {
	request := make([]byte, 0, len(p.head)+len(name)+len(with)+len(p.tail)+len(`{"name":"","arguments":}`))
	request = jsonscan.AppendString(append(append(request, p.head...), `{"name":`...), name)
	request = append(append(request, `,"arguments":`...), with...)
	reply, failure, err := s.run(p.call, append(append(request, '}'), p.tail...), s.MaxOutput)
	if failure != nil || err != nil {
		return abi.Response{Error: failure}, err
	}
	return parseResult(reply, s.JSON)
}

// parseResult reads MCP's result of a call. The output is its structured content,
// or else the text of its blocks.
func parseResult(reply []byte, limits jsonscan.Limits) (response abi.Response, err error) {
	if err := convention.CheckOutput(reply, jsonscan.Limits{Depth: limits.Depth + 1, Values: limits.Values + 1}); err != nil {
		return response, err
	}
	var content []byte
	var failed bool
	for key, value := range jsonscan.Members(reply) {
		switch key := string(key); {
		case string(value) == "null":
		case key == "content":
			content = value
		case key == "structuredContent" && jsonscan.IsObject(value):
			response.Output = value
		case key == "isError":
			failed = string(value) == "true"
		}
	}
	if content == nil && response.Output == nil && !failed {
		return response, abi.Errorf(abi.InvalidOutput, `the plugin's result must be an object with "content" or "structuredContent"`)
	}
	var texts []string
	if content != nil {
		if err := convention.CheckContent(content); err != nil {
			return abi.Response{}, err
		}
		response.Content, texts = readBlocks(content)
	}
	switch {
	case failed:
		return abi.Response{Error: &abi.Error{Message: strings.Join(texts, "\n")}}, nil
	case response.Output == nil && texts == nil:
		response.Output = []byte("{}")
	case response.Output == nil:
		response.Output, err = convention.PlainOutput([]byte(strings.Join(texts, "\n")), limits)
	}
	return response, err
}
