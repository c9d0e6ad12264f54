package casefile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	maxDifferences = 20
	// maxValueShown is the bytes of a value that a difference shows, and leadShown
	// how many of them come before the place where two values part.
	maxValueShown = 160
	leadShown     = 40
	// maxShownKey is the bytes of a key that a difference shows.
	maxShownKey = 80
)

// Difference is one way in which a case failed. Want and Got are "" where there
// is no such value. All three may hold a guest's text.
type Difference struct{ Where, Want, Got string }

// differ compares JSON values. If partial, an object may have further keys.
type differ struct {
	partial bool
	found   []Difference
}

func diff(where string, want, got []byte, partial bool) []Difference {
	d := differ{partial: partial}
	d.compare(where, want, got)
	if len(d.found) > maxDifferences {
		d.found[maxDifferences] = Difference{Where: where + " has more differences"}
	}
	return d.found
}

// compare takes checked JSON without space around it, or nil for no value.
func (d *differ) compare(where string, want, got []byte) {
	switch {
	case len(d.found) > maxDifferences:
	case want == nil || got == nil:
		d.report(where, want, got)
	case want[0] == '{' && got[0] == '{':
		d.compareObjects(where, want, got)
	case want[0] == '[' && got[0] == '[':
		wanted, had := slices.Collect(jsonscan.Elements(want)), slices.Collect(jsonscan.Elements(got))
		length := max(len(wanted), len(had))
		wanted, had = append(wanted, make([][]byte, length-len(wanted))...), append(had, make([][]byte, length-len(had))...)
		for i := range length {
			d.compare(fmt.Sprintf("%s[%d]", where, i), wanted[i], had[i])
		}
	case canonical(want) != canonical(got):
		d.report(where, want, got)
	}
}

func (d *differ) compareObjects(where string, want, got []byte) {
	rest := map[string][]byte{}
	for key, value := range jsonscan.Members(got) {
		rest[string(key)] = value
	}
	for key, value := range jsonscan.Members(want) {
		d.compare(member(where, string(key)), value, rest[string(key)])
		delete(rest, string(key))
	}
	if !d.partial {
		for _, key := range slices.Sorted(maps.Keys(rest)) {
			d.compare(member(where, key), nil, rest[key])
		}
	}
}

var plainKey = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)

func member(where, key string) string {
	if len(key) <= 80 && plainKey.MatchString(key) {
		return where + "." + key
	}
	return where + "[" + strconv.Quote(text.Clip(key, maxShownKey)) + "]"
}

// report shows two long values from a little before the place where they part.
func (d *differ) report(where string, want, got []byte) {
	a, b := spelled(want), spelled(got)
	if strings.HasPrefix(a, `"`) && norm.NFC.String(a) == norm.NFC.String(b) { // they would look alike
		a, b = fmt.Sprintf("%+q", jsonscan.Unquote(want)), fmt.Sprintf("%+q", jsonscan.Unquote(got))
	}
	same := 0
	for same < len(a) && same < len(b) && a[same] == b[same] {
		same++
	}
	if from := same - leadShown; from > 0 && max(len(a), len(b)) > maxValueShown {
		for !utf8.RuneStart(a[from]) {
			from--
		}
		a, b = "…"+a[from:], "…"+b[from:]
	}
	d.found = append(d.found, Difference{Where: where, Want: text.Clip(a, maxValueShown), Got: text.Clip(b, maxValueShown)})
}

// spelled writes all strings with the same escapes.
func spelled(value []byte) string {
	if s, isText := jsonscan.String(value); isText {
		return strconv.Quote(s)
	}
	return string(value)
}

// canonical gives equal scalars the same text: 100, 100.0 and 1e2 are all 1e2.
// It works on the digits, so it rounds nothing.
func canonical(value []byte) string {
	if first := value[0]; first != '-' && (first < '0' || first > '9') {
		return spelled(value)
	}
	number, negative := strings.CutPrefix(strings.ToLower(string(value)), "-")
	mantissa, power, scaled := strings.Cut(number, "e")
	exponent, err := strconv.ParseInt(power, 10, 48)
	if scaled && err != nil {
		return string(value)
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0"
	}
	exponent += int64(len(digits) - len(significant) - len(fraction))
	if negative {
		significant = "-" + significant
	}
	return significant + "e" + strconv.FormatInt(exponent, 10)
}
