package schema

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The classes end in a class escape so that a hyphen after them starts no range.
const (
	spaces    = `\v\x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}\s`
	notSpaces = `\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
		`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}\d`
)

// translate rewrites the ECMA-262 syntax that Go spells or reads differently.
// Go's own extensions stay, since authors in Go and Rust use them.
func translate(source string) string {
	var out strings.Builder
	inClass := false
	for rest := source; rest != ""; {
		piece, size := rest[:1], 1
		switch {
		case rest[0] == '\\' && len(rest) > 1:
			piece, size = translateEscape(rest, inClass)
		case inClass && strings.HasPrefix(rest, "[:") && strings.Contains(rest[:min(len(rest), 11)], ":]"):
			size = strings.Index(rest, ":]") + 2
			piece = rest[:size]
		case inClass:
			inClass = rest[0] != ']'
		case strings.HasPrefix(rest, "[^]"):
			piece, size = `(?s:.)`, 3
		case strings.HasPrefix(rest, "[]"):
			piece, size = `[^\d\D]`, 2
		case rest[0] == '[':
			inClass = true
		}
		out.WriteString(piece)
		rest = rest[size:]
	}
	return out.String()
}

// translateEscape returns Go's spelling of the escape that starts s, and its length in s.
func translateEscape(s string, inClass bool) (string, int) {
	switch letter := s[1]; {
	case letter == 's' && inClass:
		return spaces, 2
	case letter == 'S' && inClass:
		return notSpaces, 2
	case letter == 's':
		return "[" + spaces + "]", 2
	case letter == 'S':
		return "[^" + spaces + "]", 2
	case letter == 'b' && inClass:
		return `\x08`, 2
	case letter == 'c' && len(s) > 2 && s[2]|0x20-'a' < 26:
		return fmt.Sprintf(`\x%02x`, s[2]%32), 3
	case letter == 'u':
		return translateUnicode(s)
	case letter == 'p' || letter == 'P':
		for _, prefix := range []string{"{Script=", "{sc=", "{General_Category=", "{gc="} {
			if strings.HasPrefix(s[2:], prefix) {
				return s[:3], 2 + len(prefix)
			}
		}
	}
	return s[:2], 2
}

func translateUnicode(s string) (string, int) {
	if strings.HasPrefix(s, `\u{`) {
		return `\x{`, 3
	}
	r, ok := codeUnit(s)
	if !ok {
		return s[:2], 2
	}
	size := 6
	if low, ok := codeUnit(s[size:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		r, size = utf16.DecodeRune(r, low), 12
	}
	return fmt.Sprintf(`\x{%x}`, r), size
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || !strings.HasPrefix(s, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(unit), err == nil
}

// translateLegacy is the second reading of a pattern, for one that Go refuses as
// translate writes it. It follows JavaScript without the u flag (ECMA-262, annex
// B), where a hyphen beside a class escape is itself, as in [a-z_-\s].
func translateLegacy(source string) string {
	var out strings.Builder
	for rest := source; rest != ""; {
		piece, size := rest[:1], 1
		switch {
		case strings.HasPrefix(rest, `\Q`):
			piece, size = "Q", 2
		case rest[0] == '\\' && len(rest) > 1:
			piece, size = translateEscape(rest, false)
		case strings.HasPrefix(rest, "[^]"), strings.HasPrefix(rest, "[]"):
			size = strings.IndexByte(rest, ']') + 1
			piece = translate(rest[:size])
		case rest[0] == '[':
			piece, size = translateClass(rest)
		}
		out.WriteString(piece)
		rest = rest[size:]
	}
	return out.String()
}

// translateClass returns Go's spelling of the class that starts s, and its length in s.
func translateClass(s string) (string, int) {
	out, rest := []byte("["), s[1:]
	if strings.HasPrefix(rest, "^") {
		out, rest = append(out, '^'), rest[1:]
	}
	for rest != "" && rest[0] != ']' {
		low, size, lowIsSet := classAtom(rest)
		out, rest = append(out, low...), rest[size:]
		if len(rest) < 2 || rest[0] != '-' || rest[1] == ']' {
			continue
		}
		high, size, highIsSet := classAtom(rest[1:])
		if lowIsSet || highIsSet {
			out = append(out, '\\')
		}
		out, rest = append(append(out, '-'), high...), rest[1+size:]
	}
	if rest != "" {
		out, rest = append(out, ']'), rest[1:]
	}
	return string(out), len(s) - len(rest)
}

var (
	// classSet matches what stands for many characters inside a class.
	classSet = regexp.MustCompile(`^(?:\\[dDsSwW]|\\[pP]\{[\w=]{1,64}\}|` +
		`\[:\^?(?:alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|word|xdigit):\])`)
	// numericEscape matches the escapes whose digits belong to them.
	numericEscape = regexp.MustCompile(`^\\(?:[xu]\{[[:xdigit:]]{1,8}\}|x[[:xdigit:]]{2}|[0-7]{1,3})`)
)

// classAtom returns Go's spelling of the first member of a class, and its length in s.
func classAtom(s string) (atom string, size int, isSet bool) {
	window := s[:min(len(s), 72)]
	if set := classSet.FindString(window); set != "" {
		class := translate("[" + set + "]")
		return class[1 : len(class)-1], len(set), true
	}
	switch escape := numericEscape.FindString(window); {
	case escape != "":
		return translate(escape), len(escape), false
	case strings.HasPrefix(s, `\a`): // a bell to Go
		return "a", 2, false
	case s[0] == '\\' && len(s) > 1:
		atom, size = translateEscape(s, true)
		return atom, size, false
	case s[0] == '-' || s[0] == '[':
		return `\` + s[:1], 1, false
	}
	_, size = utf8.DecodeRuneInString(s)
	return s[:size], size, false
}
