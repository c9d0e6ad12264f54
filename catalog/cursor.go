package catalog

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"strconv"
	"strings"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/catalogquery"
)

// A cursor is, in base64url: a version, a checksum, and fields that each follow
// their length. The checksum covers the fields and the arguments of the request.
//
// It is not signed, so any replica can read it. It needs no signature: it holds
// only a position, taken from a pattern or service that the caller was given,
// and the scope applies to every page whatever the position.
const (
	cursorVersion = 1
	checksumSize  = 8
)

var errForeignCursor = abi.Errorf(abi.InvalidInput, "cursor: this is not a next_cursor that came with these arguments; "+
	"pass one unchanged, with the arguments of the call that gave it, or leave cursor out to start again")

func appendFields(dst []byte, fields []string) []byte {
	for _, field := range fields {
		dst = append(binary.AppendUvarint(dst, uint64(len(field))), field...)
	}
	return dst
}

func cursorHead(arguments []string, body []byte) []byte {
	sum := sha256.Sum256(append(appendFields(make([]byte, 0, 128), arguments), body...))
	return append([]byte{cursorVersion}, sum[:checksumSize]...)
}

func encodeCursor(arguments []string, fields ...string) string {
	body := appendFields(make([]byte, 0, 64), fields)
	return base64.RawURLEncoding.EncodeToString(append(cursorHead(arguments, body), body...))
}

func decodeCursor(cursor string, arguments []string, count int) ([]string, error) {
	data, err := base64.RawURLEncoding.Strict().DecodeString(strings.TrimSpace(cursor))
	if err != nil || len(data) <= checksumSize {
		return nil, errForeignCursor
	}
	body := data[1+checksumSize:]
	if !bytes.HasPrefix(data, cursorHead(arguments, body)) {
		return nil, errForeignCursor
	}
	fields := make([]string, count)
	for i := range fields {
		length, size := binary.Uvarint(body)
		if size <= 0 || length > uint64(len(body)-size) {
			return nil, errForeignCursor
		}
		fields[i], body = string(body[size:][:length]), body[size+int(length):]
	}
	return fields, nil
}

// arguments are what a cursor belongs to. The limit may change from page to page.
func (r *searchRequest) arguments() []string {
	return []string{"search", Fold(r.Text), Fold(r.Service), r.Verdict, r.RuleName, r.Tag, string(r.Order), r.since, r.until, r.firstSeenSince}
}

// cursorAfter holds the time from which spans count too, so that "the last hour"
// is the same hour on every page.
func (r *searchRequest) cursorAfter(p *Pattern) string {
	position := r.Order.position(p)
	major, minor, spansEnd := position.Count, 0, int64(0)
	if r.Order != CountDesc {
		major, minor = position.Time.Unix(), position.Time.Nanosecond()
	}
	if r.hasSpan {
		spansEnd = r.now.UnixNano()
	}
	digits := func(n int64) string { return strconv.FormatInt(n, 36) }
	return encodeCursor(r.arguments(), digits(major), digits(int64(minor)), digits(spansEnd), position.ID, position.Org)
}

func (r *searchRequest) resume(cursor string) error {
	fields, err := decodeCursor(cursor, r.arguments(), 5)
	if err != nil {
		return err
	}
	var numbers [3]int64
	for i := range numbers {
		if numbers[i], err = strconv.ParseInt(fields[i], 36, 64); err != nil {
			return errForeignCursor
		}
	}
	r.After, r.now = &catalogquery.Position{ID: fields[3], Org: fields[4]}, time.Unix(0, numbers[2])
	if r.Order == CountDesc {
		r.After.Count = numbers[0]
	} else {
		r.After.Time = time.Unix(numbers[0], numbers[1]).UTC()
	}
	return nil
}

func (o Order) position(p *Pattern) catalogquery.Position {
	position := catalogquery.Position{ID: p.ID, Org: orgOrDefault(p.Org)}
	switch o {
	case LastSeenDesc:
		position.Time = p.LastSeen
	case FirstSeenDesc:
		position.Time = p.FirstSeen
	default:
		position.Count = p.Count
	}
	return position
}

// follows reports whether a pattern comes after a position in the order.
func (o Order) follows(p Pattern, at *catalogquery.Position) bool {
	return o.compare(p, Pattern{ID: at.ID, Org: at.Org, Count: at.Count, FirstSeen: at.Time, LastSeen: at.Time}) > 0
}
