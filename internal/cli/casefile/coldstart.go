package casefile

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// A repeated call is worth a word if it needs under a third of the fuel, and
// the saving is one that a caller could notice: about 50 µs.
const (
	minColdRatio = 3
	minFuelSaved = 500_000
)

// Probing may take minProbeTime, and a quarter of the time that the cases took.
const (
	minProbeTime   = time.Second
	probeTimeShare = 4
)

// ColdStart is a case that needs far less fuel in an instance that has already
// served a call. Its tool repeats some lazy set-up in every call.
type ColdStart struct {
	Case           string
	Fuel, WarmFuel int64
}

// ColdStartFinder looks for cold starts, over all the files of one run. It
// tries each operation of a module once. The zero value is ready for use.
type ColdStartFinder struct {
	probed     map[moduleOperation]bool
	candidates []candidate   // of the current file, one for each operation
	earned     time.Duration // by the cases, less what probing has taken
}

type moduleOperation struct{ module, operation string }

// candidate is an operation's two cases that are worth repeating. Set-up stands
// out most in the cheapest, and set-up that only some inputs need in the dearest.
type candidate struct {
	key               moduleOperation
	cheapest, dearest measuredCase
}

type measuredCase struct {
	Case
	used int64 // fuel, from a fresh state
}

// Note considers a case that r ran.
func (f *ColdStartFinder) Note(r *Runner, c Case, outcome Outcome) {
	f.earned += outcome.took / probeTimeShare
	if r.spec.Stateful || len(outcome.Differences) > 0 || c.failure != nil || outcome.Fuel < minFuelSaved {
		return
	}
	key, measured := moduleOperation{r.spec.ModuleFile, c.operation}, measuredCase{c, outcome.Fuel}
	if len(r.operations) == 1 {
		key.operation = r.operations[0]
	}
	switch n := slices.IndexFunc(f.candidates, func(other candidate) bool { return other.key == key }); {
	case f.probed[key]:
	case n < 0:
		f.candidates = append(f.candidates, candidate{key, measured, measured})
	case measured.used < f.candidates[n].cheapest.used:
		f.candidates[n].cheapest = measured
	case measured.used > f.candidates[n].dearest.used:
		f.candidates[n].dearest = measured
	}
}

// Find repeats the cases that were noted since the last Find. It is only advice,
// so whatever goes wrong or takes too long is left out.
func (f *ColdStartFinder) Find(ctx context.Context, r *Runner) []ColdStart {
	if f.probed == nil {
		f.probed = map[moduleOperation]bool{}
	}
	var cheap, dear []measuredCase
	for _, c := range f.candidates {
		f.probed[c.key] = true
		cheap = append(cheap, c.cheapest)
		if c.dearest.used-c.cheapest.used >= minFuelSaved {
			dear = append(dear, c.dearest)
		}
	}
	f.candidates = nil
	defer func(began time.Time) { f.earned -= time.Since(began) }(time.Now())
	ctx, cancel := context.WithTimeout(ctx, minProbeTime+f.earned)
	defer cancel()
	// Two cases of one operation could share a cached answer, so not an instance.
	return append(r.coldStarts(ctx, cheap), r.coldStarts(ctx, dear)...)
}

// coldStarts tries cases in one instance that is never reset.
func (r *Runner) coldStarts(ctx context.Context, cases []measuredCase) (found []ColdStart) {
	if len(cases) == 0 || ctx.Err() != nil {
		return nil
	}
	kept, err := r.stateful()
	if err != nil {
		return nil
	}
	defer kept.Close()
	for _, c := range cases {
		if warm, ok := kept.warmFuel(ctx, c.Case); ok && c.used >= minColdRatio*warm && c.used-warm >= minFuelSaved {
			found = append(found, ColdStart{Case: c.Name, Fuel: c.used, WarmFuel: warm})
		}
	}
	return found
}

// stateful returns a runner of the same module whose calls share one instance.
func (r *Runner) stateful() (_ *Runner, err error) {
	kept := *r // it shares the canned host
	kept.spec.Stateful = true
	kept.registry, err = r.derive(r.registry, kept.spec)
	return &kept, err
}

// warmFuel runs a case after another call of its operation. That call has other
// values, so that a cached answer does not pass for set-up, unless the tool
// refuses them. The case must still pass, and so use all of its host replies.
func (r *Runner) warmFuel(ctx context.Context, c Case) (fuel int64, ok bool) {
	other := c
	other.input = varyInput(c.input)
	if !r.Run(ctx, other).answered {
		r.Run(ctx, c)
	}
	outcome := r.Run(ctx, c)
	return outcome.Fuel, len(outcome.Differences) == 0
}

// varyInput returns arguments of the same shape and size, with other values.
func varyInput(input []byte) []byte {
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return input
	}
	varied, _ := json.Marshal(vary(value)) // it is still JSON
	return varied
}

func vary(value any) any {
	switch v := value.(type) {
	case string:
		return varyLast(v, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	case json.Number:
		if !strings.ContainsAny(string(v), "eE") {
			return json.Number(varyLast(string(v), "0123456789"))
		}
	case []any:
		for i := range v {
			v[i] = vary(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = vary(v[key])
		}
	}
	return value
}

// varyLast replaces the last character that is in the alphabet with its
// neighbour there, which keeps most formats valid. Text with none is doubled.
func varyLast(text, alphabet string) string {
	at := strings.LastIndexAny(text, alphabet)
	if at < 0 {
		return text + text
	}
	return text[:at] + string(alphabet[strings.IndexByte(alphabet, text[at])^1]) + text[at+1:]
}
