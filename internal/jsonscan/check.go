// Package jsonscan checks and reads JSON in place, without building a tree.
//
// [Check] is the gate: it is stricter than encoding/json, which accepts
// duplicate keys and broken UTF-8. The readers take only what passed it. On
// anything else they never panic or loop, but their results mean nothing.
package jsonscan

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// maxDepth keeps the stack small whatever the caller's limit.
const maxDepth = 10000

// Limits bound a document. A field left zero sets no limit, except that
// nesting never goes past 10,000 levels.
type Limits struct {
	Depth  int // arrays and objects inside one another
	Values int // values of any kind, containers included
}

// Error says why and where a document was refused.
type Error struct {
	Offset    int // in bytes, from zero
	Reason    string
	OverLimit bool // a limit was passed; the syntax may be fine
	Truncated bool // the data ends inside a value; more of it may mend the fault

	line, column int // from 1; both 0 on the first line
}

func (e *Error) Error() string {
	if e.line > 0 {
		return fmt.Sprintf("%s at line %d, column %d", e.Reason, e.line, e.column)
	}
	return fmt.Sprintf("%s at byte %d", e.Reason, e.Offset)
}

// locate finds the place as an editor shows it.
func (e *Error) locate(data []byte) *Error {
	before := data[:min(e.Offset, len(data))]
	if last := bytes.LastIndexByte(before, '\n'); last >= 0 {
		e.line, e.column = 1+bytes.Count(before, []byte("\n")), utf8.RuneCount(before[last:])
	}
	return e
}

// Check returns an *Error unless data is exactly one JSON value in UTF-8,
// within the limits, in which no object has a key twice.
func Check(data []byte, l Limits) error {
	c := newChecker(data, l)
	end := c.value(skipSpace(data, 0), 0)
	if end != failed {
		if end = skipSpace(data, end); end == len(data) {
			return nil
		}
		c.unexpected(end, "nothing after the JSON value")
	}
	return c.err.locate(data)
}

// CheckPrefix is like [Check] for the value with which data starts, and returns
// the offset of its end or of the fault. It serves a reader of a stream, who
// must mind that a number at the very end of data may go on.
//
// If the value is an object, the spans of each key and value are appended to
// members, unless that is nil. This spares the reader a second pass. The span of
// a value that holds the fault is empty.
func CheckPrefix(data []byte, l Limits, members *[]Span) (end int, fault *Error) {
	c := newChecker(data, l)
	c.members = members
	if end = c.value(0, 0); end != failed {
		return end, nil
	}
	rest := data[c.err.Offset:]
	begins := func(word string) bool { return len(rest) < len(word) && word[:len(rest)] == string(rest) }
	inEscape := len(rest) < len(`\u0000`) && bytes.HasPrefix(rest, []byte(`\u`)) && !bytes.Contains(rest, []byte(`"`))
	c.err.Truncated = !utf8.FullRune(rest) || inEscape || begins("true") || begins("false") || begins("null")
	return c.err.Offset, c.err
}

func newChecker(data []byte, l Limits) checker {
	if l.Depth <= 0 || l.Depth > maxDepth {
		l.Depth = maxDepth
	}
	return checker{data: data, limits: l}
}

// failed stands in for an offset once checker.err is set.
const failed = -1

// The methods of checker take the offset at which a token starts and return
// the offset just past it.
type checker struct {
	data   []byte
	limits Limits
	values int
	err    *Error

	members *[]Span // of the outermost object, if they are wanted
}

// at returns 0, which no token accepts, past the end.
func (c *checker) at(i int) byte {
	if uint(i) < uint(len(c.data)) {
		return c.data[i]
	}
	return 0
}

func (c *checker) value(i, depth int) int {
	if c.values++; c.limits.Values > 0 && c.values > c.limits.Values {
		return c.overLimit(i, "more than %d JSON values", c.limits.Values)
	}
	switch b := c.at(i); b {
	case '"':
		return c.quoted(i)
	case '{', '[':
		if depth >= c.limits.Depth {
			return c.overLimit(i, "JSON nested deeper than %d levels", c.limits.Depth)
		}
		if b == '{' {
			return c.object(i, depth+1)
		}
		return c.array(i, depth+1)
	case 't':
		return c.literal(i, "true")
	case 'f':
		return c.literal(i, "false")
	case 'n':
		return c.literal(i, "null")
	case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		return c.number(i)
	}
	return c.unexpected(i, "a JSON value")
}

func (c *checker) array(i, depth int) int {
	if i = skipSpace(c.data, i+1); c.at(i) == ']' {
		return i + 1
	}
	for {
		if i = c.value(i, depth); i == failed {
			return failed
		}
		switch i = skipSpace(c.data, i); c.at(i) {
		case ',':
			i = skipSpace(c.data, i+1)
		case ']':
			return i + 1
		default:
			return c.unexpected(i, "',' or ']'")
		}
	}
}

func (c *checker) object(i, depth int) int {
	if i = skipSpace(c.data, i+1); c.at(i) == '}' {
		return i + 1
	}
	var room [32]key
	keys := room[:0]
	for {
		start := i
		if c.at(i) != '"' {
			return c.unexpected(i, "a key in double quotes")
		}
		if i = c.quoted(i); i == failed {
			return failed
		}
		keyEnd := i
		keys = append(keys, newKey(c.data, start, keyEnd))
		if i = skipSpace(c.data, i); c.at(i) != ':' {
			return c.unexpected(i, "':'")
		}
		valueStart := skipSpace(c.data, i+1)
		i = c.value(valueStart, depth)
		if c.members != nil && depth == 1 && i < len(c.data) {
			*c.members = append(*c.members, Span{Start: int32(start), End: int32(keyEnd)}, Span{Start: int32(valueStart), End: int32(max(i, valueStart))})
		}
		if i == failed {
			return failed
		}
		switch i = skipSpace(c.data, i); c.at(i) {
		case ',':
			i = skipSpace(c.data, i+1)
		case '}':
			if repeat, found := findDuplicate(c.data, keys); found {
				return c.fail(repeat.offset, fmt.Sprintf("duplicate key %.80q", string(repeat.name(c.data))))
			}
			return i + 1
		default:
			return c.unexpected(i, "',' or '}'")
		}
	}
}

func (c *checker) quoted(i int) int {
	for i++; ; {
		i = skipPlain(c.data, i)
		switch b := c.at(i); {
		case b == '"':
			return i + 1
		case b == '\\':
			if i = c.escape(i); i == failed {
				return failed
			}
		case b >= utf8.RuneSelf:
			for c.at(i) >= utf8.RuneSelf {
				_, size := utf8.DecodeRune(c.data[i:])
				if size == 1 {
					return c.fail(i, "invalid UTF-8")
				}
				i += size
			}
		case i == len(c.data):
			return c.unexpected(i, "a closing quote")
		default:
			return c.fail(i, fmt.Sprintf("unescaped control character %q in a string", b))
		}
	}
}

func (c *checker) escape(i int) int {
	if b := c.at(i + 1); b != 'u' {
		if unescaped[b] == 0 {
			return c.unexpected(i+1, `one of "\/bfnrtu after a backslash`)
		}
		return i + 2
	}
	if _, ok := hexEscape(c.data[i:]); !ok {
		return c.fail(i, `\u without four hexadecimal digits`)
	}
	return i + 6
}

func (c *checker) number(i int) int {
	if c.at(i) == '-' {
		i++
	}
	if c.at(i) == '0' {
		i++
	} else {
		i = c.digits(i)
	}
	if c.at(i) == '.' {
		i = c.digits(i + 1)
	}
	if c.at(i)|0x20 == 'e' {
		if i++; c.at(i) == '+' || c.at(i) == '-' {
			i++
		}
		i = c.digits(i)
	}
	return i
}

func (c *checker) digits(start int) int {
	i := start
	for c.at(i)-'0' <= 9 {
		i++
	}
	if i == start {
		return c.unexpected(i, "a digit")
	}
	return i
}

func (c *checker) literal(i int, word string) int {
	if !bytes.HasPrefix(c.data[i:], []byte(word)) {
		return c.unexpected(i, "a JSON value")
	}
	return i + len(word)
}

func (c *checker) unexpected(i int, want string) int {
	if i >= len(c.data) {
		return c.fail(len(c.data), "expected "+want+" but the input ends")
	}
	r, size := utf8.DecodeRune(c.data[i:])
	if r == utf8.RuneError && size == 1 {
		return c.fail(i, "invalid UTF-8")
	}
	return c.fail(i, fmt.Sprintf("expected %s but found %q", want, r))
}

func (c *checker) overLimit(i int, format string, limit int) int {
	c.err = &Error{Offset: i, Reason: fmt.Sprintf(format, limit), OverLimit: true}
	return failed
}

func (c *checker) fail(i int, reason string) int {
	c.err = &Error{Offset: i, Reason: reason}
	return failed
}
