package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/registry"
)

// What a line may hold beyond its input.
const (
	envelopeBytes  = 4 << 10
	envelopeValues = 8
)

const lineForm = `write one request on each line, as {"uses": "tool.native.echo", "with": {}}`

// runBatch answers each line of standard input in turn.
func (c *callCommand) runBatch(ctx context.Context) error {
	c.promptForInput("one request on each line")
	c.delayAnswers()
	maxLine, limits := c.lineLimits()
	input := flushingReader{source: &interruptibleReader{ctx: ctx, source: c.ui.in}, ui: c.ui}
	lines := newLineReader(text.NewReader(input), maxLine)
	var outcome error
	for {
		line, err := lines.next()
		var result registry.Result
		switch {
		case errors.Is(err, exitFailed): // the output is lost
			return exitFailed
		case ctx.Err() != nil:
			return c.report(result, interrupted())
		case errors.Is(err, io.EOF):
			return cmp.Or(c.ui.flush(), outcome)
		case errors.Is(err, errLongLine):
			err = abi.Errorf(abi.TooLarge, "the line is over %s; make it shorter, or raise limits.input in the config", text.Size(maxLine))
		case err != nil:
			return cmp.Or(c.ui.flush(), fmt.Errorf("reading the batch: %w", err))
		default:
			if result, err = c.callLine(ctx, line, limits); errors.Is(err, exitFailed) {
				return exitFailed
			}
		}
		if !c.print("line "+strconv.Itoa(lines.number)+": ", result, err) {
			outcome = exitFailed
		}
		// After a lost audit record, no further call is made.
		if c.audit.lost() || errors.Is(err, abi.Canceled) && ctx.Err() != nil {
			return cmp.Or(c.ui.flush(), error(exitFailed))
		}
		if err := c.ui.flushSoon(); err != nil {
			return err
		}
	}
}

// lineLimits makes room for the most generous tool. Each applies its own later.
func (c *callCommand) lineLimits() (size int64, limits jsonscan.Limits) {
	for _, tool := range append(c.host.Tools(), "") { // "" has the shared limits, should every tool be hidden
		own := c.host.inputLimits(tool)
		size = max(size, min(own.Input, math.MaxInt/2)+envelopeBytes)
		limits.Depth = max(limits.Depth, own.JSONDepth+1)
		limits.Values = max(limits.Values, min(own.JSONValues, math.MaxInt/2)+envelopeValues)
	}
	return size, limits
}

func (c *callCommand) callLine(ctx context.Context, line []byte, limits jsonscan.Limits) (registry.Result, error) {
	uses, with, err := parseRequest(line, limits)
	if err != nil {
		return registry.Result{}, err
	}
	if tool, _, _ := registry.ParseUses(uses); c.hasEffects(tool) {
		if err := c.ui.flush(); err != nil {
			return registry.Result{}, err
		}
	}
	return c.do(ctx, uses, with)
}

// parseRequest refuses unknown keys: a misspelt "with" would else be a call without arguments.
func parseRequest(line []byte, limits jsonscan.Limits) (uses string, with []byte, err error) {
	if err := jsonscan.Check(line, limits); err != nil {
		if fault, ok := errors.AsType[*jsonscan.Error](err); ok && fault.OverLimit {
			return "", nil, abi.Errorf(abi.TooLarge, "the line is over a limit: %w", err)
		}
		return "", nil, abi.Errorf(abi.InvalidInput, "the line is not valid JSON: %w; %s", err, lineForm)
	}
	if !jsonscan.IsObject(line) {
		return "", nil, abi.Errorf(abi.InvalidInput, "the line is not a JSON object; %s", lineForm)
	}
	var hasUses bool
	for key, value := range jsonscan.Members(line) {
		switch string(key) {
		case "uses":
			uses, hasUses = jsonscan.String(value)
		case "with":
			with = value
		default:
			name := text.Clip(string(key), maxShownName)
			return "", nil, abi.Errorf(abi.InvalidInput, "the line has the unknown key %q%s", name, cmp.Or(suggest.Hint(name, []string{"uses", "with"}), "; "+lineForm))
		}
	}
	if !hasUses {
		return "", nil, abi.Errorf(abi.InvalidInput, `the line has no string under "uses"; %s`, lineForm)
	}
	return uses, with, nil
}
