package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"unicode"

	"github.com/wasmtool/wasmtool/internal/text"
)

var errLongLine = errors.New("the line is too long")

// lineReader reads JSON Lines, holding no more than one line of limited length.
type lineReader struct {
	source  *bufio.Reader
	max     int64
	number  int    // of the line last returned, from 1
	buffer  []byte // reused from line to line
	pending []byte // what followed a carriage return that ended a line
	ended   bool   // a terminal would wait for more if asked again
}

func newLineReader(r io.Reader, maxLine int64) *lineReader {
	return &lineReader{source: bufio.NewReaderSize(r, 64<<10), max: maxLine}
}

// next returns the next line that is not blank, valid until the call after.
// After errLongLine, reading goes on with the following line.
func (l *lineReader) next() ([]byte, error) {
	for {
		l.number++
		line := l.pending
		if len(line) == 0 {
			var err error
			if line, err = l.read(); err != nil {
				return nil, err
			}
		}
		line, l.pending = splitAtReturn(line)
		if line = trimLine(line); len(line) > 0 {
			return line, nil
		}
	}
}

// trimLine drops white space, and the byte-order marks of files that were joined.
func trimLine(line []byte) []byte {
	return bytes.TrimFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
}

// splitAtReturn ends a line at a lone carriage return, unless that is white
// space within a JSON value.
func splitAtReturn(line []byte) (first, rest []byte) {
	first, rest, _ = bytes.Cut(line, []byte("\r"))
	if value := trimLine(first); len(rest) > 0 && len(value) > 0 && !json.Valid(value) {
		return line, nil
	}
	return first, rest
}

func (l *lineReader) read() ([]byte, error) {
	if l.ended {
		return nil, io.EOF
	}
	line, tooLong, err := text.ReadLine(l.source, l.buffer, l.max)
	l.buffer, l.ended = line, errors.Is(err, io.EOF)
	switch {
	case err != nil && !l.ended:
		return nil, err
	case tooLong:
		return nil, errLongLine
	}
	return line, nil
}
