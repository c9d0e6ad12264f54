package casefile

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/registry"
)

// cannedHost answers one case's host functions from the file.
type cannedHost struct {
	waiting []reply
	// mayDeny is set if the case expects to be denied, and so needs no reply for that.
	mayDeny bool
	found   []Difference
}

// cannedFunctions returns the functions that a file's module is given. Storage
// is left out unless a case has a reply for it, since being granted it changes
// where an Extism plugin keeps its variables.
func cannedFunctions(cases []Case, host *cannedHost) capability.Set {
	isStorage := func(function string) bool { return strings.HasPrefix(function, "kv.") }
	var names []string
	for _, c := range cases {
		for _, r := range c.replies {
			names = append(names, r.function)
		}
	}
	storage := slices.ContainsFunc(names, isStorage)
	functions := capability.Set{}
	for _, name := range append(names, cannable...) {
		if storage || !isStorage(name) {
			functions[name] = func(_ context.Context, _ *capability.Call, request []byte) ([]byte, error) {
				return host.answer(name, bytes.TrimSpace(request))
			}
		}
	}
	return functions
}

// cannedCatalog stands in for a catalog. The registry takes its functions and
// never reads it.
type cannedCatalog struct {
	catalog.Reader
	functions capability.Set
}

func (c cannedCatalog) CannedFunctions(rule.Internal) capability.Set { return maps.Clone(c.functions) }

// grant gives a tool the functions, of which the catalog's take a way of their own.
func grant(spec *registry.ToolSpec, functions capability.Set) catalog.Reader {
	reads, others := capability.Set{}, capability.Set{}
	for name, function := range functions {
		if strings.HasPrefix(name, "catalog.") {
			reads[name] = function
		} else {
			others[name] = function
		}
	}
	spec.Grants.Catalog, spec.Grants.Functions = &catalog.Scope{}, []capability.Set{others}
	return cannedCatalog{functions: reads}
}

// answer uses up the function's first reply that is left.
func (h *cannedHost) answer(function string, request []byte) ([]byte, error) {
	n := slices.IndexFunc(h.waiting, func(r reply) bool { return r.function == function })
	if n < 0 {
		h.unanswered(function, request)
		return nil, abi.Errorf(abi.Denied, "the tool called %s, and the case has no reply left for it", function)
	}
	r := h.waiting[n]
	h.waiting = slices.Delete(h.waiting, n, n+1)
	if r.request != nil {
		h.note(diff(fmt.Sprintf("%s (line %d): request", function, r.line), r.request, request, true)...)
	}
	if r.failure != nil {
		return nil, r.failure
	}
	return r.output, nil
}

func (h *cannedHost) unanswered(function string, request []byte) {
	if !h.mayDeny {
		h.note(Difference{
			Where: "the tool called " + function + ", which has no reply left under host", Got: text.Clip(string(request), maxValueShown),
		})
	}
}

// note is bounded, since a tool can call in a loop.
func (h *cannedHost) note(differences ...Difference) {
	h.found = append(h.found, differences[:min(len(differences), maxDifferences-len(h.found))]...)
}

func (h *cannedHost) differences() []Difference {
	for _, r := range h.waiting {
		h.note(Difference{Where: fmt.Sprintf("the reply to %s on line %d was never asked for", r.function, r.line)})
	}
	return h.found
}
