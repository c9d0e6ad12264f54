package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
)

// stream cuts a JSON file that is too large to hold into values that jsonscan
// can check whole, such as one pattern. It reads only the brackets and commas
// around them itself. The bytes that it returns are valid until it reads on.
// After an error, pos is the place of the fault.
type stream struct {
	source io.Reader
	err    error // why no more can be read
	buf    []byte
	pos    int
	base   int64           // the offset of buf in the file
	depth  int             // how many objects and lists are open
	spans  []jsonscan.Span // the keys and values of the last value, if it was an object

	counted   int // how much of buf the next two account for
	newlines  int
	lineStart int64
}

const readSize = 128 << 10

var (
	errCutOff      = errors.New("the file ends too early; it was cut off, or is still being written")
	errLargeRecord = fmt.Errorf("one pattern or value is over the limit of %d MiB", maxRecordBytes>>20)
	errDeep        = fmt.Errorf("values are nested over the limit of %d deep", maxDepth)
)

func (s *stream) offset() int64 { return s.base + int64(s.pos) }

// line returns the line of pos, and brings lineStart up to date.
func (s *stream) line() int {
	passed := s.buf[s.counted:s.pos]
	if n := bytes.Count(passed, []byte("\n")); n > 0 {
		s.newlines += n
		s.lineStart = s.base + int64(s.counted+bytes.LastIndexByte(passed, '\n')+1)
	}
	s.counted = s.pos
	return s.newlines + 1
}

// more reads on, keeping all from pos, and reports whether anything was added.
// It doubles what is kept, since a long value is checked anew after each call.
func (s *stream) more() bool {
	if s.err != nil {
		return false
	}
	s.line()
	kept := copy(s.buf, s.buf[s.pos:])
	wanted := max(readSize, min(2*kept, maxRecordBytes+1))
	s.base, s.pos, s.counted = s.offset(), 0, 0
	s.buf = slices.Grow(s.buf[:kept], wanted-kept)
	// io.ReadFull would not tell the file's end from a source that broke off.
	for len(s.buf) < wanted && s.err == nil {
		var n int
		n, s.err = s.source.Read(s.buf[len(s.buf):wanted])
		s.buf = s.buf[:len(s.buf)+n]
	}
	return len(s.buf) > kept
}

// stopped returns why the input ended where more was needed.
func (s *stream) stopped() error {
	if errors.Is(s.err, io.EOF) {
		return errCutOff
	}
	return s.err
}

// peek passes over white space and returns the next few bytes: none at the end.
func (s *stream) peek() []byte {
	const few = 12
	for {
		s.pos = jsonscan.SkipSpace(s.buf, s.pos)
		if len(s.buf)-s.pos >= few || !s.more() {
			return s.buf[s.pos:min(s.pos+few, len(s.buf))]
		}
	}
}

func (s *stream) atEnd() bool { return len(s.peek()) == 0 && errors.Is(s.err, io.EOF) }

func (s *stream) at(word string) bool { return bytes.HasPrefix(s.peek(), []byte(word)) }

func (s *stream) accept(word string) bool {
	found := s.at(word)
	if found {
		s.pos += len(word)
	}
	return found
}

// unexpected says what stands at pos in place of what was wanted.
func (s *stream) unexpected(wanted string) error {
	if next := s.peek(); len(next) >= len("null") || !strings.HasPrefix("null", string(next)) {
		return mismatch(wanted, next)
	}
	return s.stopped()
}

// sequence reads the brackets and commas of an object or list, and has item
// read what is between them.
func (s *stream) sequence(opening, closing, kind string, item func() error) error {
	if !s.accept(opening) {
		return s.unexpected(kind)
	}
	if s.depth++; s.depth > maxDepth {
		return errDeep
	}
	for done := s.accept(closing); !done; {
		if err := item(); err != nil {
			return err
		}
		if !s.accept(",") {
			if done = s.accept(closing); !done {
				return s.unexpected("',' or '" + closing + "'")
			}
		} else if s.at(closing) {
			return trailingComma(closing[0])
		}
	}
	s.depth--
	return nil
}

func (s *stream) elements(read func() error) error { return s.sequence("[", "]", "a list", read) }

// members has read consume the value of each key, in an object of any size.
func (s *stream) members(read func(key []byte) error) error {
	var seen interner
	return s.sequence("{", "}", "an object", func() error {
		if !s.at(`"`) {
			return s.unexpected("a key in double quotes")
		}
		quoted, err := s.value()
		if err != nil {
			return err
		}
		n, added := seen.add(jsonscan.Unquote(quoted))
		if !s.accept(":") {
			return s.unexpected("':'")
		} else if !added {
			return duplicateKey(seen.at(n))
		}
		return read(seen.at(n))
	})
}

// skip checks a value of any kind and size, and keeps nothing of it.
func (s *stream) skip() error {
	switch {
	case s.at("{"):
		return s.members(func([]byte) error { return s.skip() })
	case s.at("["):
		return s.elements(s.skip)
	}
	_, err := s.value()
	return err
}

// value checks and consumes a value of at most maxRecordBytes. With an error it
// returns the part before the fault.
func (s *stream) value() (raw []byte, err error) {
	s.peek()
	for {
		s.spans = s.spans[:0]
		end, fault := jsonscan.CheckPrefix(s.buf[s.pos:], jsonscan.Limits{Depth: maxDepth - s.depth}, &s.spans)
		unfinished := s.pos+end == len(s.buf) && fault == nil || fault != nil && fault.Truncated
		if unfinished {
			end = len(s.buf) - s.pos
		}
		switch {
		case end > maxRecordBytes:
			err = errLargeRecord
		case unfinished && s.more():
			continue
		case fault != nil && unfinished:
			err = s.stopped()
		case fault != nil:
			err = explain(fault, s.buf[s.pos:])
		}
		s.pos += end
		return s.buf[s.pos-end : s.pos], err
	}
}

// fields reads an object of at most maxRecordBytes, and passes each member that
// is not null to read, with pos at its value. The members before a fault in the
// syntax are passed too, so that the first fault is the one reported.
func (s *stream) fields(read func(key, value []byte) error) error {
	if !s.at("{") {
		return s.unexpected("an object")
	}
	object, fault := s.value()
	start, end := s.pos-len(object), s.pos
	for member := range slices.Chunk(s.spans, 2) {
		key, value := member[0].In(s.buf[start:]), member[1].In(s.buf[start:])
		s.pos = start + int(member[1].Start)
		if len(value) == 0 && !errors.Is(fault, errCutOff) {
			fault = fmt.Errorf("%s: %w", text.Printable(clip(string(jsonscan.Unquote(key)))), fault)
		}
		if len(value) == 0 || isNull(value) || s.pos > end {
			continue
		}
		if err := read(jsonscan.Unquote(key), value); err != nil {
			if !errors.Is(err, errMismatch) {
				s.pos += len(value)
			}
			return err
		}
	}
	s.pos = end
	return fault
}
