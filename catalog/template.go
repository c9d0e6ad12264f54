package catalog

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// minLetters is how many bytes of letters and digits a template needs to
	// claim a message of any length.
	minLetters = 3
	// maxStretch bounds the message that a template with fewer may claim, as a
	// multiple of its fixed text.
	maxStretch = 6
)

var wildcard = []byte("<*>")

// terminalCode matches what ECMA-48 calls a control sequence, such as a colour,
// a command string, such as a link, and the shorter escape sequences.
var terminalCode = regexp.MustCompile("\x1b(?:\\[[0-?]*[ -/]*[@-~]|\\][^\a\x1b]*(?:\a|\x1b\\\\)|[ -/]*[0-~])")

func withoutTerminalCodes(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return terminalCode.ReplaceAllString(text, "")
}

// blank reports whether a character does not count in a match: any space, a
// control character, or an invisible one such as a byte-order mark.
func blank(r rune) bool {
	return r <= ' ' || r >= 0x7f && (unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf))
}

func wordCharacter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// appendSqueezed appends a text without its terminal codes and blanks. A match
// compares only such squeezed texts.
func appendSqueezed(dst []byte, text string) []byte {
	for _, r := range withoutTerminalCodes(text) {
		if !blank(r) {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// redactionMark is what Versus Incident puts in place of a secret, an address or
// a UUID before it learns a template. It turns a mark into <*> only if that is a
// whole word, so "/orders/<REDACTED:uuid>" is stored as it stands.
var redactionMark = regexp.MustCompile(`<REDACTED:[^<>]*>`)

// appendTemplate appends a template as a match reads it: squeezed, and with a
// wildcard for each redaction mark.
func appendTemplate(dst []byte, template string) []byte {
	if strings.Contains(template, "<REDACTED:") {
		template = redactionMark.ReplaceAllLiteralString(template, string(wildcard))
	}
	return appendSqueezed(dst, template)
}

// logLine is a line made ready for trying many templates on it.
type logLine struct {
	text []byte // squeezed
	// midWord has the places in text at which a message cannot begin, so that
	// "disconnected" is not taken for a header and "connected".
	midWord bitmap
}

func newLogLine(raw string) *logLine {
	raw = withoutTerminalCodes(raw)
	line := &logLine{text: make([]byte, 0, len(raw)), midWord: newBitmap(len(raw)*utf8.UTFMax + 1)}
	inWord := false
	for _, r := range raw {
		word := wordCharacter(r)
		if word && inWord {
			line.midWord.add(uint32(len(line.text)))
		}
		if inWord = word; !blank(r) {
			line.text = utf8.AppendRune(line.text, r)
		}
	}
	return line
}

// fit says how well a template explains a line.
type fit struct {
	fixed     int // bytes of the line that the template spells out
	wildcards int
}

// try reports whether the line is a header of any length, and then a message
// that fits the squeezed template. It takes the first place of each fixed piece,
// which leaves the most room for the rest, so it never has to go back.
func (l *logLine) try(template []byte) (fit, bool) {
	f := fit{wildcards: bytes.Count(template, wildcard)}
	f.fixed = len(template) - f.wildcards*len(wildcard)
	if f.fixed == 0 || f.fixed > len(l.text) {
		return f, false
	}
	first, rest, _ := bytes.Cut(template, wildcard)
	from := 0
	if letters := countLetters(template); letters < minLetters {
		// Such a template fits only a short message. In a longer line the rest must be
		// a header, and only fixed text at the template's start can show where that ends.
		from = max(0, len(l.text)-maxStretch*f.fixed)
		if from > 0 && (letters == 0 || len(first) == 0) {
			return f, false
		}
	}
	if f.wildcards == 0 {
		return f, bytes.HasSuffix(l.text, first) && !l.midWord.has(uint32(len(l.text)-len(first)))
	}
	start := l.indexAtWordStart(first, from)
	if start < 0 {
		return f, false
	}
	for text := l.text[start+len(first):]; ; {
		piece, after, more := bytes.Cut(rest, wildcard)
		if !more {
			return f, bytes.HasSuffix(text, piece)
		}
		at := bytes.Index(text, piece)
		if at < 0 {
			return f, false
		}
		text, rest = text[at+len(piece):], after
	}
}

// indexAtWordStart returns the first place of piece at which a message can begin,
// or -1. It calls bytes.Index only once: each call may hash all of a long piece,
// which is too slow to repeat for each of thousands of words.
func (l *logLine) indexAtWordStart(piece []byte, from int) int {
	first := bytes.Index(l.text[from:], piece)
	if first < 0 {
		return -1
	}
	for at := from + first; at+len(piece) <= len(l.text); at++ {
		if !l.midWord.has(uint32(at)) && bytes.HasPrefix(l.text[at:], piece) {
			return at
		}
	}
	return -1
}

// countLetters counts up to minLetters. Every byte beyond ASCII passes for one.
func countLetters(template []byte) (letters int) {
	for _, c := range template {
		if c >= utf8.RuneSelf || wordCharacter(rune(c)) {
			if letters++; letters == minLetters {
				break
			}
		}
	}
	return letters
}
