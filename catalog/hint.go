package catalog

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/catalogquery"
	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/internal/text"
)

// hinter explains a search that found nothing. It reads only through a view, so
// a hint says what it would if the catalog held nothing outside the scope.
type hinter struct {
	*view
	call    *capability.Call
	request *searchRequest
}

// hint returns "" if there is nothing useful to say. The search has its answer
// already, so a hint that fails, or takes half the time left, is left out.
func (v *view) hint(ctx context.Context, call *capability.Call, r *searchRequest) string {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	h := hinter{v, call, r}
	var sentences []string
	for _, about := range []func(context.Context) (string, error){h.service, h.rule, h.verdict, h.tag, h.query} {
		sentence, err := about(ctx)
		if err != nil {
			break
		}
		if sentence != "" {
			sentences = append(sentences, sentence)
		}
	}
	return strings.Join(sentences, " ")
}

// absent reports whether no visible pattern meets these conditions.
func (h hinter) absent(ctx context.Context, q Query, extras catalogquery.Extras) (bool, error) {
	q.Limit = 1
	found, err := h.search(ctx, h.call, q, extras)
	return found.total == 0 && err == nil, err
}

func (h hinter) service(ctx context.Context) (string, error) {
	name := h.request.Service
	if name == "" {
		return "", nil
	}
	if named, err := h.services(ctx, name); err != nil || len(named) > 0 {
		return "", err
	}
	services, err := h.services(ctx, "")
	h.call.Charge(int64(len(services)) * 8 * workPerPattern)
	names := make([]string, len(services))
	for i := range services {
		names[i] = services[i].Name
	}
	return "There is no service " + quote(name) + didYouMean(name, names) + " list_services names them all.", err
}

func (h hinter) rule(ctx context.Context) (string, error) {
	name := h.request.RuleName
	if name == "" {
		return "", nil
	}
	if absent, err := h.absent(ctx, Query{RuleName: name}, catalogquery.Extras{}); !absent {
		return "", err
	}
	names, err := h.ruleNames(ctx)
	h.call.Charge(int64(len(names)) * 8 * workPerPattern)
	return "No pattern has the rule " + quote(name) + didYouMean(name, names), err
}

// ruleNames returns the rules of the visible patterns, sorted.
func (h hinter) ruleNames(ctx context.Context) (names []string, err error) {
	switch {
	case h.index != nil:
		s := h.index.beginSearch(ctx)
		defer s.end()
		s.keepLabels(Query{Scope: h.scope})
		seen := newBitmap(h.index.store.labels.len())
		for n := range s.matches.all() {
			seen.add(h.index.store.record(n).labels[ruleLabel])
		}
		for number := range seen.all() {
			names = append(names, h.index.store.labelValue(number))
		}
		h.call.Charge(s.work + int64(s.matches.count())*workPerMember)
	case h.database != nil:
		names, err = h.database.RuleNames(ctx, h.scope)
	default:
		var patterns []Pattern
		patterns, _, err = h.searchReader(ctx, h.call, Query{Scope: h.scope})
		seen := map[string]bool{}
		for i := range patterns {
			seen[patterns[i].RuleName] = true
		}
		names = slices.Collect(maps.Keys(seen))
	}
	slices.Sort(names)
	return names, err
}

// didYouMean ends a sentence with the name nearest to word: one that it is a
// slip for, or else the shortest that contains it.
func didYouMean(word string, names []string) string {
	best, ok := suggest.Closest(word, names)
	if !ok {
		word = Fold(word)
		for _, name := range names {
			if strings.Contains(Fold(name), word) && (best == "" || len(name) < len(best)) {
				best = name
			}
		}
	}
	if best == "" {
		return "."
	}
	return "; did you mean " + excerpt(best) + "?"
}

// excerpt quotes a stored text at a length that can be copied into the next search.
func excerpt(stored string) string {
	const longest = 200
	return `"` + text.Printable(text.Clip(stored, longest)) + `"`
}

func (h hinter) verdict(ctx context.Context) (string, error) {
	verdict := h.request.Verdict
	if verdict == "" {
		return "", nil
	}
	if absent, err := h.absent(ctx, Query{Verdict: verdict}, catalogquery.Extras{}); !absent {
		return "", err
	}
	sentence := "No pattern at all has the verdict " + quote(verdict) + "."
	if verdict == "spike" {
		sentence += " That is a label which an operator sets, not a measurement, so this does not show that nothing is spiking." +
			" To see what is active or new, search with since or first_seen_since."
	}
	return sentence, nil
}

func (h hinter) tag(ctx context.Context) (string, error) {
	tag := h.request.Tag
	if tag == "" {
		return "", nil
	}
	if absent, err := h.absent(ctx, Query{}, catalogquery.Extras{Tag: tag}); !absent {
		return "", err
	}
	return "No pattern at all has the tag " + quote(tag) + "; letter case matters.", nil
}

func (h hinter) query(ctx context.Context) (string, error) {
	query := h.request.Text
	words := strings.FieldsFunc(Fold(query), func(r rune) bool { return !wordCharacter(r) })
	if len(words) == 0 || words[0] == Fold(query) {
		return "", nil
	}
	if absent, err := h.absent(ctx, Query{Text: query}, catalogquery.Extras{}); !absent {
		return "", err // another filter is the cause
	}
	if template, err := h.respaced(ctx, words); err != nil || template != "" {
		return "The query matches once spaces are ignored; space it as in the template " + excerpt(template) + ".", err
	}
	const fewestWords = 3
	if len(strings.Fields(query)) < fewestWords || !strings.ContainsFunc(query, unicode.IsDigit) {
		if fitting, err := h.match(ctx, h.call, newLogLine(query), "", 1); err != nil || len(fitting) == 0 {
			return "", err
		}
	}
	return "The query looks like a log line, but templates hold <*> in place of its values; pattern_match takes a whole line.", nil
}

// respaced returns the most frequent template that holds the query's longest
// word, and the whole query once spaces are ignored.
func (h hinter) respaced(ctx context.Context, words []string) (string, error) {
	wanted := appendSqueezed(nil, Fold(h.request.Text))
	var squeezed []byte
	holds := func(template string) bool {
		squeezed = appendSqueezed(squeezed[:0], Fold(template))
		h.call.Charge(int64(templateWork(len(template))))
		return bytes.Contains(squeezed, wanted)
	}
	q := Query{Scope: h.scope, Text: slices.MaxFunc(words, func(a, b string) int { return cmp.Compare(len(a), len(b)) })}
	if h.index != nil {
		return h.index.firstTemplate(ctx, q, holds)
	}
	patterns, _, err := h.searchReader(ctx, h.call, q)
	for i := 0; i < len(patterns) && ctx.Err() == nil; i++ {
		if holds(patterns[i].Template) {
			return patterns[i].Template, nil
		}
	}
	return "", cmp.Or(err, ctx.Err())
}

// firstTemplate returns the most frequent match of q that is accepted, or "".
func (x *Index) firstTemplate(ctx context.Context, q Query, accept func(string) bool) (string, error) {
	s := x.beginSearch(ctx)
	defer s.end()
	q.Limit = 1
	if _, total, err := s.run(q, catalogquery.Extras{}); err != nil || total == 0 {
		return "", err
	}
	for _, n := range x.orders.byCount {
		if !s.matches.has(n) {
			continue
		}
		if err := ctx.Err(); err != nil || accept(x.store.template(n)) {
			return x.store.template(n), err
		}
	}
	return "", nil
}
