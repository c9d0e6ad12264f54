package schema

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

// repeat joins n copies of format, in which %[1]d is the copy's number and %[2]d the next.
func repeat(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		if parts[i] = format; strings.Contains(format, "%") {
			parts[i] = fmt.Sprintf(format, i, i+1)
		}
	}
	return strings.Join(parts, ",")
}

func nest(depth int, open, core, end string) string {
	return strings.Repeat(open, depth) + core + strings.Repeat(end, depth)
}

func doubling(levels int, leaf string) string {
	return fmt.Sprintf(`"$defs":{%s,"d%d":%s}`,
		repeat(levels, `"d%[1]d":{"allOf":[{"$ref":"#/$defs/d%[2]d"},{"$ref":"#/$defs/d%[2]d"}]}`), levels, leaf)
}

func TestOversizedSchemasAreRefused(t *testing.T) {
	for _, c := range []struct{ schema, want string }{
		{`{"$ref":"#/$defs/d0",` + doubling(60, "{}") + `}`, "subschemas to one value"},
		{`{"title":"` + strings.Repeat("a", maxBytes) + `"}`, "larger than 1 MiB"},
		{nest(300, `{"not":`, "{}", "}"), "deeper than 200"},
		{`{"allOf":[` + repeat(maxNodes, "{}") + `]}`, "more than 20000 subschemas"},
		{nest(100, `{"$id":"`+strings.Repeat("a", 100)+`/","not":`, "{}", "}"), "URI of at most"},
	} {
		if _, err := Compile([]byte(c.schema)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60s: got %v, want %q", c.schema, err, c.want)
		}
	}
}

func TestOversizedPatternsAreSkipped(t *testing.T) {
	for _, pattern := range []string{
		strings.Repeat("a{1000}", 300), strings.Repeat(`\pL`, 2000), "(?i)" + strings.Repeat(`[B-\x{1e942}]`, 100), strings.Repeat("a", maxPatternBytes+1),
	} {
		s := mustCompile(t, fmt.Sprintf(`{"allOf":[{"pattern":%q},{"pattern":"^b"}]}`, pattern))
		if !s.Skips(pattern) || s.Skips("^b") || len(s.Warnings()) != 1 || !strings.Contains(s.Warnings()[0], "instructions") {
			t.Errorf("%.60s: warnings %q", pattern, s.Warnings())
		}
	}
}

type workload struct{ name, schema, doc string }

// costly lists checks whose work would grow much faster than their size.
func costly(size int) []workload {
	wide := `{"$ref":"#/$defs/d0",`
	long := `"` + strings.Repeat("a", size) + `"`
	return []workload{
		{"doubling by depth", `{"allOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}]}`, nest(100, "[", long, "]")},
		{"doubling under unevaluated", `{"anyOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}],"unevaluatedItems":false,"$dynamicAnchor":"a","not":{"type":"null","items":{"$dynamicRef":"#a"}}}`, nest(100, "[", long, "]")},
		{"wide on many values", `{"items":{"$ref":"#/$defs/d0"},` + doubling(14, "{}") + `}`, "[" + repeat(size/16, "1") + "]"},
		{"large pattern", `{"pattern":"` + strings.Repeat("a{1,999}", 20) + `b"}`, long},
		{"repeated uniqueItems", wide + doubling(14, `{"uniqueItems":true}`) + `}`, "[" + repeat(size/16, "%[1]d") + "]"},
		{"repeated digits", wide + doubling(14, `{"multipleOf":7}`) + `}`, strings.Repeat("7", size)},
		{"repeated escapes", wide + doubling(14, `{"minLength":1}`) + `}`, `"` + strings.Repeat(`\n`, size/2) + `"`},
		{"many dependencies", `{"dependentRequired":{` + repeat(10000, `"x%[1]d":[]`) + `}}`, "{" + repeat(size/16, `"%[1]d":0`) + "}"},
		{"dynamic cycle", `{"$dynamicAnchor":"a","$ref":"b","$defs":{"b":{"$id":"b","$dynamicRef":"#a","$defs":{"a":{"$dynamicAnchor":"a"}}}}}`, long},
	}
}

// honest lists checks that must pass at any size.
func honest(size int) []workload {
	const operator = `{"type":"object","properties":{"args":{"items":{"$ref":"#"}},"op":{"const":%[1]d}}}`
	return []workload{
		{"base64", `{"pattern":"^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$","maxLength":2e7}`, `"` + strings.Repeat("QUJD", size/4) + `"`},
		{"unique", `{"uniqueItems":true,"items":{"type":"integer","minimum":0}}`, "[" + repeat(size/17, "%[1]d") + "]"},
		{"large enum", `{"items":{"enum":[` + repeat(20000, `"v%[1]d"`) + `]}}`, "[" + repeat(size/17, `"v19999"`) + "]"},
		{"identifiers", `{"items":{"pattern":"^[a-z0-9-]{1,255}$"}}`, "[" + repeat(size/40, `"0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f"`) + "]"},
		{"records", `{"items":` + search + `}`, "[" + repeat(size/90, typicalCall) + "]"},
		{"union", `{"items":{"oneOf":[` + repeat(30, `{"properties":{"op":{"const":%[1]d}}}`) + `]}}`, "[" + repeat(size/60, `{"id":1,"name":"some name","op":29}`) + "]"},
		{"deep", `{"items":{"$ref":"#"},"unevaluatedItems":false}`, nest(199, "[", `"`+strings.Repeat("a", size)+`"`, "]")},
		{"expression tree", `{"oneOf":[` + repeat(10, operator) + `]}`, nest(90, `{"args":[`, `{"op":1}`, `],"op":9}`)},
	}
}

func TestRunawayChecksAreGivenUp(t *testing.T) {
	for _, w := range costly(1 << 14) {
		if _, err := mustCompile(t, w.schema).Repair(t.Context(), []byte(w.doc), true); !errors.Is(err, ErrTooCostly) {
			t.Errorf("%s: got %v", w.name, err)
		}
	}
}

// Without the base allowance, what passes at this size passes at every size.
func TestHonestDocumentsPayTheirOwnWay(t *testing.T) {
	for _, w := range honest(1 << 17) {
		v := newValidator(t.Context(), mustCompile(t, w.schema), []byte(w.doc))
		if err := v.report(); err != nil || len(w.doc) > 1<<14 && v.budget < baseBudget {
			t.Errorf("%s: %v, with %d of the budget left", w.name, err, v.budget)
		}
	}
}

// expiring is a context that ends after it has been asked a few times.
type expiring struct {
	context.Context
	polls int
}

func (e *expiring) Err() error {
	if e.polls++; e.polls > 2 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestTheContextEndsACheckInProgress(t *testing.T) {
	for _, w := range costly(1 << 14) {
		ctx := &expiring{Context: t.Context()}
		if err := mustCompile(t, w.schema).Validate(ctx, []byte(w.doc)); !errors.Is(err, context.DeadlineExceeded) && w.name != "dynamic cycle" {
			t.Errorf("%s: got %v", w.name, err)
		}
	}
}

func TestGivingUpUnderNotIsNoSuccess(t *testing.T) {
	s := mustCompile(t, `{"not":{"pattern":"`+strings.Repeat("a{1,999}", 20)+`b"}}`)
	if _, err := s.Repair(t.Context(), []byte(`"`+strings.Repeat("a", 1<<14)+`b"`), false); !errors.Is(err, ErrTooCostly) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkLargestDocuments(b *testing.B) {
	for want, workloads := range map[error][]workload{nil: honest(16 << 20), ErrTooCostly: costly(16 << 20)} {
		for _, w := range workloads {
			s, doc := mustCompile(b, w.schema), []byte(w.doc)
			b.Run(w.name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := s.Validate(b.Context(), doc); !errors.Is(err, want) {
						b.Fatalf("got %v, want %v", err, want)
					}
				}
			})
		}
	}
}
