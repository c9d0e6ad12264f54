package functions

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/resultview"
	"github.com/wasmtool/wasmtool/registry"
)

// Call runs the function that a model asked for. Arguments is a JSON object, as
// the model wrote it; nothing at all means {}. Only functions of the Set can be called.
//
// The reply is for the model, whatever happens: {"output": ...}, or
// {"error": {"code", "message"}} with what to do differently. The error is the
// same failure for the caller, who need only stop when ctx has ended.
func (s *Set) Call(ctx context.Context, name string, arguments []byte) (reply json.RawMessage, err error) {
	var result registry.Result
	uses, err := s.uses(name, func(uses string) bool { return s.registry.Lists(ctx, uses) })
	if err == nil {
		result, err = s.registry.Do(ctx, registry.Request{Uses: uses, With: arguments})
	}
	if err == nil {
		return s.successReply(name, result), nil
	}
	failure, ok := errors.AsType[*abi.Error](err)
	if !ok {
		failure = abi.Errorf(abi.Internal, "the call failed")
	}
	// The model knows neither the tool nor the operation by the registry's names.
	return marshal(abi.Response{Error: &abi.Error{Code: failure.Code, Message: failure.Message, ToolCode: failure.ToolCode}}), err
}

// WithMaxResult returns a Set like s, whose replies to calls that succeed have at
// most that many bytes, and no less than 1 KiB. A larger result is cut: the reply
// has its start as text in "content", and a note on what was left out. Zero means no bound.
func (s *Set) WithMaxResult(bytes int) *Set {
	bounded := *s
	bounded.maxResult = bytes
	return &bounded
}

type success struct {
	Output  json.RawMessage `json:"output"`
	Content json.RawMessage `json:"content,omitempty"`
}

func (s *Set) successReply(name string, result registry.Result) []byte {
	overlap := resultview.Compare(result.Output, result.Content)
	content := readable(result.Content, func(block []byte) bool { return resultview.Repeats(block, result.Output, overlap) })
	reply := marshal(success{result.Output, content})
	if s.maxResult <= 0 || len(reply) <= max(s.maxResult, resultview.MinLimit) {
		return reply
	}
	function := s.functions[slices.IndexFunc(s.functions, func(f Function) bool { return f.Name == name })]
	if overlap == resultview.Empty {
		result.Output = nil
	}
	return marshal(success{json.RawMessage("{}"), resultview.Cut(result.Output, content, function.Parameters, s.maxResult)})
}

// readable returns content blocks without the repeats, and without their binary
// data, which in a text would fill the model's context and tell it nothing.
func readable(content []byte, repeats func(block []byte) bool) []byte {
	var blocks []any
	for block := range jsonscan.Elements(content) {
		resource := jsonscan.Field(block, "resource")
		if jsonscan.Field(block, "data") != nil || jsonscan.IsObject(resource) && jsonscan.Field(resource, "blob") != nil {
			blocks = append(blocks, map[string]any{"type": json.RawMessage(jsonscan.Field(block, "type")), "omitted": true})
		} else if !repeats(block) {
			blocks = append(blocks, json.RawMessage(block))
		}
	}
	if blocks == nil {
		return nil
	}
	return marshal(blocks)
}

// marshal encodes a value whose raw parts the registry has checked. It leaves <
// and > alone, as templates are full of them.
func marshal(value any) []byte {
	data, err := jsonscan.AppendValue(nil, value)
	if err != nil {
		return marshal(abi.Response{Error: abi.Errorf(abi.Internal, "%v", err)})
	}
	return data
}
