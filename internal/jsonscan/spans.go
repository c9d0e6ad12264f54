package jsonscan

import "slices"

// Span places one value or key in a document. In a list of spans a container
// is followed by its contents, an object's as key, value, key, value.
type Span struct {
	Start, End int32 // byte offsets
	Next       int32 // index of the first span after this one's contents
}

// In returns the span's bytes in the document that it was taken from.
func (s Span) In(data []byte) []byte { return data[s.Start:s.End] }

// Spans indexes a checked document of under 2 GiB in one pass, reusing the
// memory of room. It suits a reader that goes deep or returns to a value.
func Spans(room []Span, data []byte) []Span {
	spans := room[:0]
	// While a container is open, its Next links to the container around it.
	open := int32(-1)
	for i := skipSpace(data, 0); i < len(data); i = skipSeparator(data, i) {
		if len(spans) == cap(spans) {
			spans = slices.Grow(spans, max(len(spans), 32))
		}
		start, index := int32(i), int32(len(spans))
		switch data[i] {
		case '{', '[':
			spans = append(spans, Span{Start: start, Next: open})
			open = index
			i++
		case '}', ']':
			if open < 0 {
				return spans
			}
			i++
			closed := &spans[open]
			open, closed.End, closed.Next = closed.Next, int32(i), index
		default:
			i = skipValue(data, i)
			spans = append(spans, Span{Start: start, End: int32(i), Next: index + 1})
		}
	}
	return spans
}
