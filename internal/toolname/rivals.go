package toolname

import (
	"cmp"
	"slices"
	"strings"
)

// Rivals maps each tool to those that can change one of its names, itself among
// them. Passing these to Assign in place of all tools gives the same names, and
// keeps the work for a whole registry from growing with the square of its tools.
func Rivals(tools []string) map[string][]string {
	type entry struct{ prefix, tool string }
	sorted := make([]entry, len(tools))
	for i, tool := range tools {
		sorted[i] = entry{prefix(tool), tool}
	}
	slices.SortFunc(sorted, func(a, b entry) int { return cmp.Compare(a.prefix, b.prefix) })
	rivals := make(map[string][]string, len(tools))
	first := 0 // of those with the same prefix
	for i, own := range sorted {
		if own.prefix != sorted[first].prefix {
			first = i
		}
		for _, other := range sorted[first:] {
			if !strings.HasPrefix(other.prefix, own.prefix) {
				break
			}
			rivals[own.tool] = append(rivals[own.tool], other.tool)
		}
	}
	return rivals
}
