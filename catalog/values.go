package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

var errOutOfRange = errors.New("does not fit in 64 bits")

func isNull(value []byte) bool { return string(value) == "null" }

func startsNumber(text []byte) bool {
	return len(text) > 0 && (text[0] == '-' || '0' <= text[0] && text[0] <= '9')
}

func isNumber(text []byte) bool {
	end, fault := jsonscan.CheckPrefix(text, jsonscan.Limits{}, nil)
	return startsNumber(text) && fault == nil && end == len(text)
}

// textOf returns the text of a checked JSON value that must be a string.
func textOf(value []byte) ([]byte, error) {
	if value[0] != '"' {
		return nil, mismatch("a string", value)
	}
	return jsonscan.Unquote(value), nil
}

// readName copies a string, or a number as it is written, into a buffer.
func readName(into *[]byte, value []byte) error {
	switch {
	case value[0] == '"':
		*into = jsonscan.AppendUnquoted((*into)[:0], value)
	case startsNumber(value):
		*into = append((*into)[:0], value...)
	default:
		return mismatch("a string", value)
	}
	return nil
}

// readNumber reads a number, also one in quotes, as exports write large ones.
func readNumber[T any](into *T, value []byte, parse func([]byte) (T, error)) (err error) {
	if value[0] == '"' {
		if value = jsonscan.Unquote(value); !isNumber(value) {
			return fmt.Errorf("%s is not a number", quote(string(value)))
		}
	} else if !startsNumber(value) {
		return mismatch("a number", value)
	}
	*into, err = parse(value)
	return err
}

func readTime(into *time.Time, value []byte) error {
	text, err := textOf(value)
	if err != nil || len(text) == 0 {
		return err
	}
	var ok bool
	if *into, ok = parseTime(text); !ok {
		return fmt.Errorf("%s is not an RFC 3339 time with a zone, such as 2026-03-01T12:00:00Z", quote(string(text)))
	}
	return nil
}

// parseWhole reads a JSON number that is whole, such as 12, 12.0 or 1.2e1,
// exactly. With errOutOfRange it returns the nearest value.
func parseWhole(number []byte) (int64, error) {
	if value, err := strconv.ParseInt(string(number), 10, 64); err == nil {
		return value, nil
	}
	mantissa, power, _ := strings.Cut(strings.ToLower(string(number)), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimRight(whole+fraction, "0")
	if digits == "" || digits == "-" {
		return 0, nil
	}
	exponent, _ := strconv.ParseInt(power, 10, 32) // 0 if absent, the nearest if too large
	zeros := exponent + int64(len(whole)-len(digits))
	if zeros < 0 {
		return 0, fmt.Errorf("%s is not a whole number", clip(string(number)))
	}
	const tooManyZeros = 20
	value, err := strconv.ParseInt(digits+strings.Repeat("0", int(min(zeros, tooManyZeros))), 10, 64)
	if err != nil {
		return value, fmt.Errorf("%s %w", clip(string(number)), errOutOfRange)
	}
	return value, nil
}

func parseFloat(number []byte) (float64, error) {
	value, _ := strconv.ParseFloat(string(number), 64)
	if math.IsInf(value, 0) {
		return 0, fmt.Errorf("%s %w", clip(string(number)), errOutOfRange)
	}
	return value, nil
}

// otherTimeLayouts are how databases and scripts write a time with its offset.
var otherTimeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"}

// parseTime reads RFC 3339, also in lower case or with a space for the T. A time
// without an offset is refused, as it could be in any zone.
func parseTime(text []byte) (time.Time, bool) {
	var t time.Time
	if t.UnmarshalText(text) == nil {
		return t, fitsRFC3339(t)
	}
	usual := strings.Replace(string(bytes.ToUpper(bytes.TrimSpace(text))), " ", "T", 1)
	for _, layout := range otherTimeLayouts {
		if t, err := time.Parse(layout, usual); err == nil {
			return t, fitsRFC3339(t)
		}
	}
	return time.Time{}, false
}

// fitsRFC3339 reports whether the year still has four digits in UTC.
func fitsRFC3339(t time.Time) bool {
	const year0, year10000 = -62167219200, 253402300800
	return year0 <= t.Unix() && t.Unix() < year10000
}

// quote makes a text from a file or a guest fit for a message.
func quote(text string) string { return strconv.Quote(clip(text)) }

func clip(text string) string {
	const longest = 80
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
