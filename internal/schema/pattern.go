package schema

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

const (
	maxPatternBytes = 16 << 10
	// maxPatternSize bounds all of a schema's patterns together, in instructions.
	maxPatternSize = 200_000
)

// pattern is a regular expression. Without a program it is one that cannot be
// run in linear time, and counts as matching.
type pattern struct {
	source   string
	program  *syntax.Prog
	anchored bool
}

func (c *compiler) pattern(at value) *pattern {
	if !c.expect(at, kindString) {
		return nil
	}
	source := string(c.text(at))
	if c.patterns[source] == nil {
		c.patterns[source] = c.compilePattern(at, source)
	}
	return c.patterns[source]
}

// errPatternSize is why a pattern is skipped that would pass a limit.
var errPatternSize = fmt.Errorf("a pattern may have %d bytes, and a schema's patterns %d instructions together", maxPatternBytes, maxPatternSize)

// compilePattern fails the schema only for a mistake. What is merely beyond
// this engine or its limits is skipped, with a warning.
func (c *compiler) compilePattern(at value, source string) *pattern {
	p := &pattern{source: source}
	tree, err := c.parsePattern(source, translate)
	// Only what would fail the schema gets a second reading. To check a pattern that
	// is skipped, such as [+-\d], would refuse calls that programs rely on.
	if isMistake(err) {
		tree, err = c.parsePattern(source, translateLegacy)
	}
	if err == nil && !c.affordPattern(programSize(tree)) {
		err = errPatternSize
	}
	if err == nil {
		p.program, err = syntax.Compile(tree.Simplify())
	}
	switch problem, isSyntax := errors.AsType[*syntax.Error](err); {
	case err == nil:
		p.anchored = p.program.StartCond()&syntax.EmptyBeginText != 0
	case isMistake(err):
		c.failf(at, "the pattern %s is invalid: %s", quote(source), problem.Code)
	case isSyntax:
		c.warnf(at, "the pattern %s is not checked: %s is not supported", quote(source), quote(problem.Expr))
	default:
		c.warnf(at, "the pattern %s is not checked: %v", quote(source), err)
	}
	return p
}

func (c *compiler) parsePattern(source string, translate func(string) string) (*syntax.Regexp, error) {
	if len(source) > maxPatternBytes {
		return nil, errPatternSize
	}
	translated := translate(source)
	if !c.affordPattern(parseCost(translated)) {
		return nil, errPatternSize
	}
	return syntax.Parse(translated, syntax.Perl)
}

func (c *compiler) affordPattern(size int) bool {
	if c.patternSize+size > maxPatternSize {
		return false
	}
	c.patternSize += size
	return true
}

func isMistake(err error) bool {
	problem, ok := errors.AsType[*syntax.Error](err)
	return ok && !isUnsupported(problem)
}

// isUnsupported tells what other engines accept (lookaround, backreferences,
// long repeats, rare Unicode properties) from a mistake.
func isUnsupported(err *syntax.Error) bool {
	switch err.Code {
	case syntax.ErrInvalidPerlOp, syntax.ErrInvalidNamedCapture, syntax.ErrInvalidEscape, syntax.ErrInvalidRepeatSize,
		syntax.ErrLarge, syntax.ErrNestingDepth:
		return true
	case syntax.ErrInvalidCharRange:
		return strings.HasPrefix(strings.ToLower(err.Expr), `\p`) || strings.Contains(strings.ToLower(err.Expr), `\x{d`)
	}
	return false
}

// parseCost prices beforehand what is dear to parse: each Unicode class copies
// a table, and ignoring case visits every character of a range.
func parseCost(expr string) int {
	cost := len(expr)/16 + 200*(strings.Count(expr, `\p`)+strings.Count(expr, `\P`))
	if !ignoresCase(expr) {
		return cost
	}
	for _, end := range strings.Split(expr, "-")[1:] {
		if strings.HasPrefix(end, `\x{`) || end != "" && end[0] >= utf8.RuneSelf {
			cost += 4000
		}
	}
	return cost
}

func ignoresCase(expr string) bool {
	for _, group := range strings.Split(expr, "(?")[1:] {
		if strings.HasPrefix(strings.TrimLeft(group, "msU"), "i") {
			return true
		}
	}
	return false
}

// programSize estimates the instructions that re compiles to, without expanding it.
func programSize(re *syntax.Regexp) int {
	size := 1
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	for _, sub := range re.Sub {
		size += programSize(sub)
	}
	if re.Op == syntax.OpRepeat {
		size *= max(re.Min, re.Max, 1)
	}
	return min(size, maxPatternSize+1)
}
