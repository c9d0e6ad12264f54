package jsonscan

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// unescaped maps the letter after a backslash to the byte that it stands for.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// String returns the text of a JSON string, and false for any other value.
func String(raw []byte) (string, bool) {
	raw = bytes.TrimSpace(raw)
	if len(raw) < 2 || raw[0] != '"' {
		return "", false
	}
	return string(Unquote(raw)), true
}

// Unquote returns the text of a JSON string that has no space around it. The
// result shares memory with quoted unless there was an escape to resolve.
func Unquote(quoted []byte) []byte {
	if len(quoted) < 2 {
		return nil
	}
	end := len(quoted) - 1
	body := quoted[1:end:end]
	if bytes.IndexByte(body, '\\') < 0 {
		return body
	}
	return appendUnescaped(make([]byte, 0, len(body)), body)
}

// AppendUnquoted appends what [Unquote] returns, for a caller that reuses dst.
func AppendUnquoted(dst, quoted []byte) []byte { return appendUnescaped(dst, quoted[1:len(quoted)-1]) }

func appendUnescaped(dst, body []byte) []byte {
	for {
		i := bytes.IndexByte(body, '\\')
		if i < 0 || i == len(body)-1 {
			return append(dst, body...)
		}
		dst, body = append(dst, body[:i]...), body[i:]
		r, ok := hexEscape(body)
		if !ok {
			dst, body = append(dst, unescaped[body[1]]), body[2:]
			continue
		}
		body = body[6:]
		if utf16.IsSurrogate(r) {
			low, _ := hexEscape(body)
			if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
				body = body[6:]
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
}

// hexEscape reads a leading \uXXXX.
func hexEscape(b []byte) (rune, bool) {
	if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	if _, err := hex.Decode(unit[:], b[2:6]); err != nil {
		return 0, false
	}
	return rune(binary.BigEndian.Uint16(unit[:])), true
}

// AppendString appends s as a JSON string. It leaves HTML characters alone and
// writes U+FFFD for each byte that is not UTF-8.
func AppendString(dst []byte, s string) []byte {
	const digits = "0123456789abcdef"
	dst = append(dst, '"')
	copied := 0
	for i := 0; i < len(s); i++ {
		b := s[i]
		if isPlain(b) {
			continue
		}
		if b >= utf8.RuneSelf {
			if _, size := utf8.DecodeRuneInString(s[i:]); size > 1 {
				i += size - 1
				continue
			}
		}
		dst = append(dst, s[copied:i]...)
		copied = i + 1
		switch {
		case b == '"' || b == '\\':
			dst = append(dst, '\\', b)
		case b == '\n':
			dst = append(dst, `\n`...)
		case b == '\r':
			dst = append(dst, `\r`...)
		case b == '\t':
			dst = append(dst, `\t`...)
		case b < ' ':
			dst = append(dst, '\\', 'u', '0', '0', digits[b>>4], digits[b&15])
		default:
			dst = utf8.AppendRune(dst, utf8.RuneError)
		}
	}
	return append(append(dst, s[copied:]...), '"')
}

func isPlain(b byte) bool { return b >= ' ' && b < utf8.RuneSelf && b != '"' && b != '\\' }

// skipPlain returns the offset of the next quote, backslash, control or
// non-ASCII byte, testing eight bytes at a time.
func skipPlain(data []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(data); i += 8 {
		w := binary.LittleEndian.Uint64(data[i:])
		// A borrow can mark a wrong byte only above one that is rightly marked.
		marks := (w | (w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) & highs
		if marks != 0 {
			return i + bits.TrailingZeros64(marks)/8
		}
	}
	for i < len(data) && isPlain(data[i]) {
		i++
	}
	return i
}

// skipString returns the offset just past the string that opens at i.
func skipString(data []byte, i int) int {
	for i++; ; i++ {
		n := bytes.IndexByte(data[i:], '"')
		if n < 0 {
			return len(data)
		}
		i += n
		run := i
		for data[run-1] == '\\' {
			run--
		}
		if (i-run)%2 == 0 {
			return i + 1
		}
	}
}
