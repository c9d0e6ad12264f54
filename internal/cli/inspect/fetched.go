package inspect

import (
	"context"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/registry"
)

// Fetched is [File] for a module that came from source. It runs as the tool of that
// name, with the settings in spec and the limits that a config's tools share.
func Fetched(ctx context.Context, base *registry.Registry, source, name string, spec registry.ToolSpec, shared registry.Limits) *Report {
	r := &Report{File: source}
	r.record(r.load(ctx, base, name, spec, shared))
	return r
}

// Manifest returns all that a module which loaded said of itself.
func (r *Report) Manifest() *abi.Manifest { return r.said }

// HostDescribed reports whether no guest code had a say in the manifest.
func (r *Report) HostDescribed() bool { return r.hostDescribed }

// Grantable lists the kinds of reach that need a grant.
func (r *Report) Grantable() []string {
	kinds := []string{}
	for _, reach := range r.Reach {
		if reach.NeedsGrant {
			kinds = append(kinds, reach.Kind)
		}
	}
	return kinds
}

// Settings returns the lines of Config that give the module something, as they would
// stand in its entry, with none of them commented out.
func (r *Report) Settings() (lines []string) {
	for line := range strings.Lines(r.Config) {
		line, inEntry := strings.CutPrefix(strings.TrimRight(line, "\n"), "    ")
		setting := strings.TrimLeft(line, " ")
		if key, _, _ := strings.Cut(line, ":"); inEntry && key != "module" && key != "sha256" && key != "limits" {
			lines = append(lines, line[:len(line)-len(setting)]+strings.TrimPrefix(setting, "# "))
		}
	}
	return lines
}

// Visible returns a module's text as one line in which every character shows.
func Visible(s string) string { return visible(s) }
