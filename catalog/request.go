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
	"github.com/wasmtool/wasmtool/internal/catalogquery"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

const (
	defaultLimit = 20
	maxLimit     = 100

	defaultMatchLimit = 3
	maxMatchLimit     = 20

	// maxArgument is the size in bytes of the longest text in a request.
	maxArgument = 64 << 10
)

var searchArguments = []string{
	"query", "service", "verdict", "rule_name", "tag", "since", "until", "first_seen_since", "order_by", "limit", "cursor", "hint",
}

// searchRequest is a request to catalog.search.
type searchRequest struct {
	Query
	catalogquery.Extras
	wantsHint bool

	// The times as they were written, and the end of those that are spans.
	since, until, firstSeenSince string
	hasSpan                      bool
	now                          time.Time
}

func parseSearch(request []byte, now time.Time) (*searchRequest, error) {
	r := &searchRequest{Query: Query{Order: CountDesc, Limit: defaultLimit}, now: now}
	var cursor []byte
	err := eachArgument(request, searchArguments, func(name string, raw []byte) (err error) {
		switch name {
		case "limit":
			return readLimit(raw, &r.Limit, maxLimit)
		case "cursor": // holds an id, which may be longer than an argument
			cursor, err = textOf(raw)
			return err
		case "hint":
			if r.wantsHint = string(raw) == "true"; !r.wantsHint && string(raw) != "false" {
				return mismatch("true or false", raw)
			}
			return nil
		}
		return r.setText(name, raw)
	})
	if err == nil && len(cursor) > 0 {
		err = r.resume(string(cursor))
	}
	if err != nil {
		return nil, err
	}
	return r, r.resolveTimes()
}

func (r *searchRequest) setText(name string, raw []byte) error {
	value, err := textArgument(raw)
	if err != nil || value == "" {
		return err
	}
	switch name {
	case "query":
		r.Text = value
	case "service":
		r.Service = value
	case "rule_name":
		r.RuleName = value
	case "tag":
		r.Tag = value
	case "verdict":
		r.Verdict, err = oneOf(value, "known", "unknown", "spike")
	case "order_by":
		r.Order, err = oneOf(Order(value), CountDesc, LastSeenDesc, FirstSeenDesc)
	case "since":
		r.since = value
	case "until":
		r.until, r.Until = value, new(time.Time)
	case "first_seen_since":
		r.firstSeenSince = value
	}
	return err
}

func (r *searchRequest) resolveTimes() error {
	for _, argument := range [...]struct {
		name, text string
		time       *time.Time
	}{{"since", r.since, &r.Since}, {"until", r.until, r.Until}, {"first_seen_since", r.firstSeenSince, &r.FirstSeenSince}} {
		if argument.text == "" {
			continue
		}
		t, ok := parseTime([]byte(argument.text))
		if !ok {
			span, err := parseSpan(argument.text)
			if err != nil {
				return abi.Errorf(abi.InvalidInput, "%s: %v", argument.name, err)
			}
			t, r.hasSpan = r.now.Add(-span), true
		}
		*argument.time = t
	}
	return nil
}

// matchRequest is a request to catalog.match.
type matchRequest struct {
	line    *logLine
	service string
	limit   int
}

func parseMatch(request []byte) (matchRequest, error) {
	r, line := matchRequest{limit: defaultMatchLimit}, ""
	err := eachArgument(request, []string{"line", "service", "limit"}, func(name string, raw []byte) (err error) {
		switch name {
		case "line":
			if line, err = textArgument(raw); err != nil && raw[0] == '"' {
				err = fmt.Errorf("%w; pass one log line at a time", err)
			}
		case "service":
			r.service, err = textArgument(raw)
		default:
			err = readLimit(raw, &r.limit, maxMatchLimit)
		}
		return err
	})
	if err == nil && line == "" {
		err = abi.Errorf(abi.InvalidInput, "line is required: one log line, with or without its header")
	}
	r.line = newLogLine(line)
	return r, err
}

// listRequest is a request to catalog.list_services. Its texts are folded.
type listRequest struct {
	query, after string
	limit        int
}

func (r *listRequest) arguments() []string { return []string{"list_services", r.query} }

func parseList(request []byte) (listRequest, error) {
	r := listRequest{limit: defaultLimit}
	var cursor []byte
	err := eachArgument(request, []string{"query", "limit", "cursor"}, func(name string, raw []byte) (err error) {
		switch name {
		case "query":
			r.query, err = textArgument(raw)
		case "cursor":
			cursor, err = textOf(raw)
		default:
			err = readLimit(raw, &r.limit, maxLimit)
		}
		return err
	})
	if r.query = Fold(r.query); err != nil || len(cursor) == 0 {
		return r, err
	}
	fields, err := decodeCursor(string(cursor), r.arguments(), 1)
	if err == nil {
		r.after = fields[0]
	}
	return r, err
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

func readLimit(raw []byte, limit *int, most int64) error {
	if !startsNumber(raw) {
		return mismatch("a number", raw)
	}
	value, err := parseWhole(raw)
	if err != nil && !errors.Is(err, errOutOfRange) {
		return err
	}
	if value > 0 {
		*limit = int(min(value, most))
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

// parseSpan reads a text that is not a time.
func parseSpan(text string) (time.Duration, error) {
	const longestSpan = 250 * 365 * 24 * time.Hour // nearly all that a Duration holds
	var span float64
	for rest := strings.TrimSpace(text); ; {
		part := spanPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, fmt.Errorf("%s is neither an RFC 3339 time such as 2026-03-01T12:00:00Z "+
				"nor a span such as 30m, 24h, 7d, 1d12h or 2w", quote(text))
		}
		amount, _ := strconv.ParseFloat(part[1], 64) // too large is infinite, and cut below
		span += amount * float64(spanUnits[part[2]])
		if rest = rest[len(part[0]):]; rest == "" {
			return time.Duration(min(span, float64(longestSpan))), nil
		}
	}
}
