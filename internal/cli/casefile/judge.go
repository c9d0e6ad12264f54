package casefile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/registry"
)

// judge compares a call's end with what the case expects.
func (c *Case) judge(result *registry.Result, err error) (found []Difference) {
	failure, _ := errors.AsType[*abi.Error](err)
	switch want := c.failure; {
	case err == nil && want == nil:
		found = c.judgeResult(result)
	case err == nil:
		found = []Difference{{Where: "the call should have failed", Want: describe(want), Got: text.Clip(string(result.Output), maxValueShown)}}
	case want == nil || failure == nil:
		found = []Difference{{Where: "the call failed", Got: describe(cmp.Or(failure, abi.Errorf(abi.Internal, "%w", err)))}}
	case want.Code != failure.Code || !strings.Contains(failure.Message, want.Message) || cmp.Or(want.ToolCode, failure.ToolCode) != failure.ToolCode:
		found = []Difference{{Where: "error", Want: describe(want), Got: describe(failure)}}
	}
	if c.fuel > 0 && result.Meta.Fuel > c.fuel {
		found = append(found, Difference{Where: "fuel", Want: fmt.Sprintf("at most %d", c.fuel), Got: strconv.FormatInt(result.Meta.Fuel, 10)})
	}
	return found
}

func (c *Case) judgeResult(result *registry.Result) (found []Difference) {
	output := bytes.TrimSpace(result.Output)
	if c.output != nil {
		found = diff("output", c.output, output, false)
	}
	if c.outputContains != nil {
		found = append(found, diff("output", c.outputContains, output, true)...)
	}
	if content := result.Content; c.content != nil {
		if content == nil {
			content = []byte("[]")
		}
		found = append(found, diff("content", c.content, content, true)...)
	}
	return found
}

func describe(failure *abi.Error) string {
	words := text.ErrorCode(failure.Code, failure.ToolCode)
	if failure.Message != "" {
		words += ": " + failure.Message
	}
	return words
}
