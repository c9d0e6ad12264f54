package toolchain

import (
	"encoding/binary"
	"slices"
)

// withoutSections removes the custom sections that drop selects. A module that
// it cannot follow comes back as it is, for the loader to refuse.
func withoutSections(module []byte, drop func(name string) bool) []byte {
	const headerSize, customSection = 8, 0
	if len(module) < headerSize {
		return module
	}
	kept := slices.Clone(module[:headerSize])
	for rest := module[headerSize:]; len(rest) > 0; {
		body, after, ok := cutSized(rest[1:])
		if !ok {
			return module
		}
		if name, _, ok := cutSized(body); rest[0] != customSection || !ok || !drop(string(name)) {
			kept = append(kept, rest[:len(rest)-len(after)]...)
		}
		rest = after
	}
	return kept
}

// cutSized splits off bytes that their length precedes.
func cutSized(data []byte) (sized, rest []byte, ok bool) {
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data)-n) {
		return nil, nil, false
	}
	return data[n:][:size], data[n:][size:], true
}
