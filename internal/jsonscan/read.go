package jsonscan

import (
	"encoding/json"
	"iter"
	"strings"
)

// IsObject reports whether raw is a JSON object.
func IsObject(raw []byte) bool {
	i := skipSpace(raw, 0)
	return i < len(raw) && raw[i] == '{'
}

// Members yields each unescaped key of an object with its raw value, and
// nothing for any other value. Both may share memory with object.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for i := enter(object, '{'); i < len(object) && object[i] == '"'; {
			keyEnd := skipString(object, i)
			start := skipSeparator(object, keyEnd)
			end := skipValue(object, start)
			if !yield(Unquote(object[i:keyEnd]), object[start:end:end]) {
				return
			}
			i = skipSeparator(object, end)
		}
	}
}

// Elements yields each raw element of an array, and nothing for any other value.
func Elements(array []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for i := enter(array, '['); i < len(array) && array[i] != ']'; {
			end := skipValue(array, i)
			if !yield(array[i:end:end]) {
				return
			}
			i = skipSeparator(array, end)
		}
	}
}

// Tokens yields each string, number, literal and punctuation mark of a document
// as it is written, without the white space between them.
func Tokens(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for i := skipSpace(data, 0); i < len(data); {
			end := i + 1
			if strings.IndexByte("{}[],:", data[i]) < 0 {
				end = skipValue(data, i)
			}
			if !yield(data[i:end]) {
				return
			}
			i = skipSpace(data, end)
		}
	}
}

// Field returns the raw value of an object's key, or nil.
func Field(object []byte, key string) []byte {
	for name, value := range Members(object) {
		if string(name) == key {
			return value
		}
	}
	return nil
}

// DecodeObject turns an object into Go values, with numbers as json.Number.
// The map is never nil and shares no memory with object.
func DecodeObject(object []byte) map[string]any {
	members, _ := decodeMembers(object, enter(object, '{'), 0)
	return members
}

// decode reads each byte once; recursing over Members would read it once for each level above it.
func decode(data []byte, i, depth int) (value any, end int) {
	if i == len(data) || depth > maxDepth {
		return nil, len(data)
	}
	switch data[i] {
	case '{':
		return decodeMembers(data, skipSpace(data, i+1), depth)
	case '[':
		return decodeElements(data, skipSpace(data, i+1), depth)
	}
	end = skipValue(data, i)
	switch data[i] {
	case '"':
		return string(Unquote(data[i:end])), end
	case 't', 'f':
		return data[i] == 't', end
	case 'n':
		return nil, end
	}
	return json.Number(data[i:end]), end
}

func decodeMembers(data []byte, i, depth int) (map[string]any, int) {
	members := map[string]any{}
	for i < len(data) && data[i] == '"' {
		keyEnd := skipString(data, i)
		value, end := decode(data, skipSeparator(data, keyEnd), depth+1)
		members[string(Unquote(data[i:keyEnd]))] = value
		i = skipSeparator(data, end)
	}
	return members, min(i+1, len(data))
}

func decodeElements(data []byte, i, depth int) ([]any, int) {
	elements := []any{}
	for i < len(data) && data[i] != ']' {
		value, end := decode(data, i, depth+1)
		elements = append(elements, value)
		i = skipSeparator(data, end)
	}
	return elements, min(i+1, len(data))
}

// enter returns the offset of the first token inside a container that opens
// with bracket, or the end of data if it holds some other value.
func enter(data []byte, bracket byte) int {
	if i := skipSpace(data, 0); i < len(data) && data[i] == bracket {
		return skipSpace(data, i+1)
	}
	return len(data)
}

// SkipSpace returns the offset of the first byte from i on that is not white space.
func SkipSpace(data []byte, i int) int { return skipSpace(data, i) }

func skipSpace(data []byte, i int) int {
	for i < len(data) && data[i] <= ' ' && (data[i] == ' ' || data[i] == '\n' || data[i] == '\t' || data[i] == '\r') {
		i++
	}
	return i
}

func skipSeparator(data []byte, i int) int {
	if i = skipSpace(data, i); i < len(data) && (data[i] == ',' || data[i] == ':') {
		return skipSpace(data, i+1)
	}
	return i
}

// skipValue returns the offset just past the value that starts at i.
func skipValue(data []byte, i int) int {
	if i == len(data) {
		return i
	}
	switch data[i] {
	case '"':
		return skipString(data, i)
	case '{', '[':
		return skipContainer(data, i)
	}
	for i++; i < len(data) && data[i] > ' ' && data[i] != ',' && data[i] != '}' && data[i] != ']'; {
		i++
	}
	return i
}

func skipContainer(data []byte, i int) int {
	for depth := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = skipString(data, i) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return i
}
