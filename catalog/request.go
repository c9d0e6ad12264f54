package catalog

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

const (
	defaultLimit = 20
	maxLimit     = 100
	// maxArgument is the size in bytes of the longest text in a request.
	maxArgument = 64 << 10
)

var searchArguments = []string{"query", "service", "verdict", "rule_name", "since", "order_by", "limit"}

func parseSearch(request []byte, now time.Time) (Query, error) {
	q := Query{Order: CountDesc, Limit: defaultLimit}
	err := eachArgument(request, searchArguments, func(name string, raw []byte) error {
		if name == "limit" {
			return readLimit(raw, &q.Limit)
		}
		value, err := textArgument(raw)
		if err != nil || value == "" {
			return err
		}
		switch name {
		case "query":
			q.Text = value
		case "service":
			q.Service = value
		case "rule_name":
			q.RuleName = value
		case "verdict":
			q.Verdict, err = oneOf(value, "known", "unknown", "spike")
		case "order_by":
			q.Order, err = oneOf(Order(value), CountDesc, LastSeenDesc, FirstSeenDesc)
		case "since":
			q.Since, err = parseSince(value, now)
		}
		return err
	})
	return q, err
}

// parseOnly reads a request whose only argument is a text.
func parseOnly(request []byte, name string) (value string, err error) {
	failure := eachArgument(request, []string{name}, func(_ string, raw []byte) error {
		value, err = textArgument(raw)
		return err
	})
	return value, failure
}

// eachArgument passes each argument that is not null to read.
func eachArgument(request []byte, known []string, read func(name string, raw []byte) error) error {
	// The runtime has checked a guest's request, but an embedder may call a function itself.
	if err := jsonscan.Check(request, jsonscan.Limits{}); err != nil {
		return abi.Errorf(abi.InvalidInput, "%v", err)
	} else if !jsonscan.IsObject(request) {
		return abi.Errorf(abi.InvalidInput, "%v", mismatch("an object", request))
	}
	for key, raw := range jsonscan.Members(request) {
		i := slices.Index(known, string(key))
		if i < 0 {
			return abi.Errorf(abi.InvalidInput, "unknown argument %s; allowed: %s", quote(string(key)), strings.Join(known, ", "))
		}
		if isNull(raw) {
			continue
		}
		if err := read(known[i], raw); err != nil {
			return abi.Errorf(abi.InvalidInput, "%s: %v", known[i], err)
		}
	}
	return nil
}

func textArgument(raw []byte) (string, error) {
	text, err := textOf(raw)
	if len(text) > maxArgument {
		return "", fmt.Errorf("%d bytes is over the limit of %d KiB", len(text), maxArgument>>10)
	}
	return string(text), err
}

func readLimit(raw []byte, limit *int) error {
	if !startsNumber(raw) {
		return mismatch("a number", raw)
	}
	value, err := parseWhole(raw)
	if err != nil && !errors.Is(err, errOutOfRange) {
		return err
	}
	if value > 0 {
		*limit = int(min(value, maxLimit))
	}
	return nil
}

func oneOf[T ~string](value T, allowed ...T) (T, error) {
	if !slices.Contains(allowed, value) {
		return "", fmt.Errorf("%s is not one of %q", quote(string(value)), allowed)
	}
	return value, nil
}

var (
	spanPart  = regexp.MustCompile(`^(\d+(?:\.\d+)?)(ms|[smhdw]) *`)
	spanUnits = map[string]time.Duration{
		"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour,
		"d": 24 * time.Hour, "w": 7 * 24 * time.Hour,
	}
)

// parseSince reads a time, or a span that ends now.
func parseSince(text string, now time.Time) (time.Time, error) {
	const longestSpan = 250 * 365 * 24 * time.Hour // nearly all that a Duration holds
	if t, ok := parseTime([]byte(text)); ok {
		return t, nil
	}
	var span float64
	for rest := strings.TrimSpace(text); ; {
		part := spanPart.FindStringSubmatch(rest)
		if part == nil {
			return time.Time{}, fmt.Errorf("%s is neither an RFC 3339 time such as 2026-03-01T12:00:00Z "+
				"nor a span such as 30m, 24h, 7d, 1d12h or 2w", quote(text))
		}
		amount, _ := strconv.ParseFloat(part[1], 64) // too large is infinite, and cut below
		span += amount * float64(spanUnits[part[2]])
		if rest = rest[len(part[0]):]; rest == "" {
			return now.Add(-time.Duration(min(span, float64(longestSpan)))), nil
		}
	}
}
