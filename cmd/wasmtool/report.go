package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/registry"
)

// report prints the outcome of a single call, and returns the command's.
func (c *callCommand) report(result registry.Result, err error) error {
	succeeded := c.print("", result, err)
	if err := c.ui.flush(); err != nil || succeeded {
		return err
	}
	return exitFailed
}

// print writes one outcome, and reports whether it is a success. Place says
// where in a batch the request stood.
func (c *callCommand) print(place string, result registry.Result, err error) bool {
	switch {
	case err != nil:
		c.printFailure(place, err)
		return false
	case c.get != "":
		return c.printPart(place, result.Output)
	}
	var content []byte
	if len(result.Content) > 0 {
		content = append([]byte(`,"content":`), result.Content...)
	}
	c.printJSON(slices.Concat([]byte(`{"output":`), result.Output, content, []byte(`,"meta":`), marshal(result.Meta), []byte("}")))
	return true
}

func (c *callCommand) printJSON(doc []byte) { writeJSON(c.ui.out, doc, c.ui.outIsTerminal && !c.batch) }

func (c *callCommand) printFailure(place string, err error) {
	failure := asFailure(err)
	if !c.ui.outIsTerminal {
		c.printJSON(marshal(abi.Response{Error: failure}))
	}
	c.ui.say("wasmtool: " + place + failureText(failure))
}

func asFailure(err error) *registry.Error {
	if failure, ok := errors.AsType[*registry.Error](err); ok {
		return failure
	}
	return abi.Errorf(abi.Internal, "%w", err)
}

func failureText(failure *registry.Error) string {
	return text.ErrorCode(failure.Code, failure.ToolCode) + ": " + failure.Message
}

// printPart writes what --get picks from the output.
func (c *callCommand) printPart(place string, output []byte) bool {
	part := gjson.GetBytes(output, c.get)
	switch {
	case !part.Exists():
		message := fmt.Sprintf("--get %q matches nothing in the output%s", text.Clip(c.get, maxShownName), pathHint(output, c.get))
		if c.batch { // every request has its line
			c.printFailure(place, abi.Errorf(abi.InvalidInput, "%s", message))
		} else {
			c.ui.say("wasmtool: " + message)
		}
		return false
	case part.Type != gjson.String:
		c.printJSON([]byte(cmp.Or(part.Raw, part.String())))
	case c.batch:
		c.ui.printf("%s\n", text.Printable(part.Str))
	case c.ui.outIsTerminal:
		c.ui.printf("%s\n", text.PrintableLines(part.Str))
	default:
		c.ui.printf("%s\n", part.Str)
	}
	return true
}

// pathHint suggests a path that does match, if one step of it was misspelt, it
// began at the envelope, or it has jq's brackets.
func pathHint(output []byte, path string) string {
	dotted := strings.NewReplacer("[]", ".#", "[*]", ".#", "[", ".", "]", "").Replace(strings.TrimLeft(path, "$."))
	candidates := []string{dotted, strings.TrimPrefix(dotted, "output.")}
	steps := strings.Split(path, ".")
	at := gjson.ParseBytes(output)
	for i, step := range steps {
		if step == "#" {
			step = "0"
		}
		if next := at.Get(step); next.Exists() {
			at = next
			continue
		}
		var keys []string
		for _, key := range at.Get("@keys").Array() {
			keys = append(keys, key.Str)
		}
		if key, ok := suggest.Closest(step, keys); ok {
			steps[i] = gjson.Escape(key)
			candidates = append(candidates, strings.Join(steps, "."))
		}
		break
	}
	for _, candidate := range candidates {
		if gjson.GetBytes(output, candidate).Exists() {
			return fmt.Sprintf("; did you mean %q?", text.Clip(candidate, maxShownName))
		}
	}
	return "; leave out --get to see it all"
}
