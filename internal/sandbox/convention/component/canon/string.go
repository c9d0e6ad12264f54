package canon

import (
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// utf16Tag is set in the length of a latin1+utf16 string that is in UTF-16.
const utf16Tag = 1 << 31

func stringAlign(encoding wit.Encoding) int64 {
	if encoding == wit.UTF8 {
		return 1
	}
	return 2
}

func (l *lifter) liftString(pointer, length int64) (wit.Value, error) {
	size, decode := length, decodeUTF8
	switch {
	case l.Encoding == wit.UTF16:
		size, decode = 2*length, decodeUTF16
	case l.Encoding == wit.Latin1OrUTF16 && length&utf16Tag != 0:
		size, decode = 2*(length^utf16Tag), decodeUTF16
	case l.Encoding == wit.Latin1OrUTF16:
		decode = decodeLatin1
	}
	if err := checkRange(l.memory, pointer, stringAlign(l.Encoding), size); err != nil {
		return nil, err
	}
	// Each code unit gives at least one byte. The rest is paid once it is known.
	units := length &^ utf16Tag
	if l.Encoding == wit.UTF8 {
		units = length
	}
	if err := l.budget.spend(0, units); err != nil {
		return nil, err
	}
	decoded, err := decode(l.memory[pointer : pointer+size])
	if err != nil {
		return nil, err
	}
	return decoded, l.budget.spend(0, int64(len(decoded))-units)
}

func decodeUTF8(data []byte) (string, error) {
	if !utf8.Valid(data) {
		return "", trap("gave a string that is not valid UTF-8")
	}
	return string(data), nil
}

func decodeLatin1(data []byte) (string, error) {
	var decoded strings.Builder
	decoded.Grow(len(data))
	for _, b := range data {
		decoded.WriteRune(rune(b))
	}
	return decoded.String(), nil
}

// decodeUTF16 traps on a lone surrogate, which utf16.Decode would replace.
func decodeUTF16(data []byte) (string, error) {
	var decoded strings.Builder
	decoded.Grow(len(data) / 2)
	for ; len(data) > 0; data = data[2:] {
		r := rune(binary.LittleEndian.Uint16(data))
		if utf16.IsSurrogate(r) {
			var low rune
			if len(data) >= 4 {
				data = data[2:]
				low = rune(binary.LittleEndian.Uint16(data))
			}
			if r = utf16.DecodeRune(r, low); r == unicode.ReplacementChar {
				return "", trap("gave a string that is not valid UTF-16")
			}
		}
		decoded.WriteRune(r)
	}
	return decoded.String(), nil
}

// encodeString returns a string's bytes in the guest, and the length that goes with them.
func encodeString(s string, encoding wit.Encoding) (encoded string, length int64) {
	if encoding == wit.UTF8 {
		if !utf8.ValidString(s) { // as the name of a file may be
			s = strings.ToValidUTF8(s, string(unicode.ReplacementChar))
		}
		return s, int64(len(s))
	}
	data := make([]byte, 0, len(s))
	if encoding == wit.Latin1OrUTF16 && !strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxLatin1 }) {
		for _, r := range s {
			data = append(data, byte(r))
		}
		return string(data), int64(len(data))
	}
	var units [2]uint16
	for _, r := range s {
		for _, unit := range utf16.AppendRune(units[:0], r) {
			data = binary.LittleEndian.AppendUint16(data, unit)
		}
	}
	if length = int64(len(data) / 2); encoding == wit.Latin1OrUTF16 {
		length |= utf16Tag
	}
	return string(data), length
}
