// Package catalogtest makes pattern catalogs for tests and benchmarks, and
// searches them in the plainest way, as a reference for the index.
package catalogtest

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/wasmtool/wasmtool/catalog"
)

// End is later than every time in a generated catalog, which spans 90 days.
var End = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

// commonWords are the most frequent words, the commonest first.
var commonWords = strings.Fields(`to for failed error connection from request in on user not of with the
	at is timeout session file received closed server client started task block after refused unable invalid
	query cache retry token queue message worker thread socket write read open job node disk memory Exception
	GET POST status response database transaction lock WARN INFO completed missing expired denied reset peer
	upstream certificate handshake replica partition offset commit rollback shutdown heartbeat Überlauf échec`)

var (
	syllables = strings.Fields(`ba con de ex fi ga hu in jo ka lo man ne op pre qu ra sta ti un ver wo xy ze
		al bri cho dis el for gen ment ing ser pool sync ctl net map log`)
	services = strings.Fields(`gateway orders payments auth search inventory shipping billing mailer
		scheduler ledger media reviews pricing profile audit ingest reports storage checkout`)
	rules = strings.Fields(`default error timeout auth-failure panic oom`)
	tags  = strings.Fields(`noise network database security deploy`)
)

const vocabularySize = 50_000

// Word returns the word of a rank in the vocabulary. Frequency falls with rank
// by Zipf's law.
func Word(rank int) string {
	if rank < len(commonWords) {
		return commonWords[rank]
	}
	var word strings.Builder
	for ; rank > 0; rank /= len(syllables) {
		word.WriteString(syllables[rank%len(syllables)])
	}
	return word.String()
}

// Patterns yields n patterns with distinct ids. They depend on the seed alone.
func Patterns(seed uint64, n int) iter.Seq[catalog.Pattern] {
	return func(yield func(catalog.Pattern) bool) {
		random := rand.New(rand.NewPCG(seed, 0))
		g := generator{Rand: random, ranks: rand.NewZipf(random, 1.1, 3, vocabularySize-1)}
		for i := range n {
			if !yield(g.pattern(i)) {
				return
			}
		}
	}
}

type generator struct {
	*rand.Rand
	ranks *rand.Zipf
}

func (g generator) pattern(i int) catalog.Pattern {
	const span, oddScatter = 90 * 24 * 3600, 0x9e3779b97f4b
	age := 1 + g.IntN(span)
	service := g.skewed(services)
	p := catalog.Pattern{
		ID:        fmt.Sprintf("p-%012x", uint64(i+1)*oddScatter%(1<<48)),
		Org:       catalog.DefaultOrg,
		Template:  g.template(),
		Service:   service,
		Source:    "file:" + service,
		RuleName:  g.skewed(rules),
		Verdict:   g.skewed([]string{"", "", "known", "known", "known", "unknown", "spike"}),
		Count:     int64(math.Exp(g.ExpFloat64() * 2)),
		FirstSeen: End.Add(-time.Duration(age) * time.Second),
		LastSeen:  End.Add(-time.Duration(1+g.IntN(age)) * time.Second),
	}
	p.Baseline = float64(p.Count) / 2000
	if g.IntN(10) == 0 {
		p.Tags = []string{g.skewed(tags)}
	}
	return p
}

// skewed prefers the earlier choices.
func (g generator) skewed(choices []string) string {
	return choices[min(g.IntN(len(choices)), g.IntN(len(choices)))]
}

func (g generator) template() string {
	parts := make([]string, 4+g.IntN(12))
	for i := range parts {
		switch word := Word(int(g.ranks.Uint64())); g.IntN(40) {
		case 0, 1, 2, 3, 4, 5:
			parts[i] = "<*>"
		case 6, 7, 8:
			parts[i] = word + "=<*>"
		case 9, 10:
			parts[i] = word + ":"
		case 11:
			parts[i] = "<*>:<*>"
		case 12:
			parts[i] = `"/` + word + `/<*>"`
		case 13:
			parts[i] = g.skewed([]string{"failed to", "connection refused", "timed out after <*> ms", "(code <*>)"})
		default:
			parts[i] = word
		}
	}
	return strings.Join(parts, " ")
}
