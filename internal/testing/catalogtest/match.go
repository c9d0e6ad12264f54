package catalogtest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wasmtool/wasmtool/catalog"
)

// Line returns a log line of a template, with a header and made-up values.
func Line(random *rand.Rand, template string) string {
	var line strings.Builder
	fmt.Fprintf(&line, "2026-03-01T10:%02d:%02dZ web-%d WARN ", random.IntN(60), random.IntN(60), random.IntN(99))
	for i, piece := range strings.Split(template, "<*>") {
		if i > 0 {
			fmt.Fprintf(&line, []string{"%d", "192.0.2.%d", "0x%x"}[random.IntN(3)], random.IntN(256))
		}
		line.WriteString(piece)
	}
	return line.String()
}

// Matcher tries every template on a line, as docs/reference/catalog.md describes
// a match. It knows nothing of terminal codes.
type Matcher struct{ templates []splitTemplate }

type splitTemplate struct {
	pattern *catalog.Pattern
	pieces  []string
	// fixed and letters count bytes, and all beyond ASCII pass for letters.
	fixed, letters int
}

func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsControl(r) {
			return -1
		}
		return r
	}, text)
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// NewMatcher cuts each template into its fixed pieces.
func NewMatcher(patterns []catalog.Pattern) *Matcher {
	m := &Matcher{make([]splitTemplate, len(patterns))}
	for i := range patterns {
		t := splitTemplate{pattern: &patterns[i], pieces: strings.Split(squeeze(patterns[i].Template), "<*>")}
		for _, piece := range t.pieces {
			t.fixed += len(piece)
			for _, c := range []byte(piece) {
				if c >= utf8.RuneSelf || inWord(rune(c)) {
					t.letters++
				}
			}
		}
		m.templates[i] = t
	}
	return m
}

// Match returns the first q.Limit patterns that the line fits, of those in
// q.Scope and of q.Service.
func (m *Matcher) Match(line string, q catalog.Query) []catalog.Pattern {
	text, midWord, previous := "", make([]bool, len(line)+1), ' '
	for _, r := range line {
		midWord[len(text)] = inWord(previous) && inWord(r)
		text, previous = text+squeeze(string(r)), r
	}
	var fitting []*splitTemplate
	for i := range m.templates {
		if t := &m.templates[i]; t.fits(text, midWord) && inScope(t.pattern, &q.Scope) && meets(t.pattern, &q) {
			fitting = append(fitting, t)
		}
	}
	slices.SortFunc(fitting, func(a, b *splitTemplate) int {
		return cmp.Or(b.fixed-a.fixed, len(a.pieces)-len(b.pieces), compare(a.pattern, b.pattern, catalog.CountDesc))
	})
	var best []catalog.Pattern
	for _, t := range fitting[:min(q.Limit, len(fitting))] {
		best = append(best, *t.pattern)
	}
	return best
}

// fits works from the end of the line, where the index works from its start.
func (t *splitTemplate) fits(text string, midWord []bool) bool {
	last := len(t.pieces) - 1
	if t.fixed == 0 || !strings.HasSuffix(text, t.pieces[last]) {
		return false
	}
	start := len(text) - len(t.pieces[last])
	if last == 0 {
		return !midWord[start] && (t.letters > 0 || len(text) <= 6*t.fixed)
	}
	for i := last - 1; i >= 0 && start >= 0; i-- {
		start = strings.LastIndex(text[:start], t.pieces[i])
	}
	for first := t.pieces[0]; first != "" && start >= 0 && midWord[start]; {
		start = strings.LastIndex(text[:start+len(first)-1], first)
	}
	if start > 0 && (t.pieces[0] == "" || t.letters == 0) {
		start = 0
	}
	return start >= 0 && (t.letters >= 3 || len(text)-start <= 6*t.fixed)
}
