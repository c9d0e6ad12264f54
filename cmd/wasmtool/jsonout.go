package main

import (
	"bufio"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// writeJSON writes a valid JSON value and a newline: indented, or else on one
// line. Numbers and the order of keys are kept. Errors stay in w until Flush.
// Unlike json.Indent it holds no copy, which deep nesting would make huge.
func writeJSON(w *bufio.Writer, doc []byte, indent bool) {
	var depth int
	var last byte
	for token := range jsonscan.Tokens(doc) {
		opened, closing := last == '{' || last == '[', token[0] == '}' || token[0] == ']'
		if opened {
			depth++
		}
		if closing {
			depth--
		}
		if indent && (opened != closing || last == ',') {
			_, _ = w.WriteString("\n" + strings.Repeat("  ", depth))
		} else if indent && last == ':' {
			_ = w.WriteByte(' ')
		}
		writeToken(w, token)
		last = token[0]
	}
	_ = w.WriteByte('\n')
}

// writeToken escapes what JSON allows raw in a string, but a terminal or a
// reader of lines would act on.
func writeToken(w *bufio.Writer, token []byte) {
	written := 0
	for i := 0; i < len(token); i++ {
		if token[i] >= ' ' && token[i] <= '~' {
			continue
		}
		r, size := utf8.DecodeRune(token[i:])
		if needsEscape(r) || r == utf8.RuneError && size == 1 {
			_, _ = w.Write(token[written:i])
			_, _ = fmt.Fprintf(w, `\u%04x`, r)
			written = i + size
		}
		i += size - 1
	}
	_, _ = w.Write(token[written:])
}

func needsEscape(r rune) bool {
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || unicode.Is(unicode.Bidi_Control, r)
}
