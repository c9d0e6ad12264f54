package inspect

import (
	"context"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/registry"
)

// Fetched is [File] for a module that came from source. It is the tool of that name
// in opts, which holds its bytes and its settings. It also returns all that the module
// said of itself, and fails if the module does not load.
func Fetched(ctx context.Context, base *registry.Registry, source, name string, opts registry.Options) (*Report, *abi.Manifest, error) {
	reg, err := base.Derive(opts)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = reg.Close() }()
	tool, err := reg.Describe(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	module, err := wasm.Parse(opts.Tools[name].Module)
	if err != nil {
		return nil, nil, err
	}
	r := &Report{File: source, SHA256: tool.Module.SHA256, Size: tool.Module.Size, Warnings: tool.Warnings}
	r.readInterface(&module.Interface)
	r.readInfo(tool.Module)
	return r, &tool.Module.Manifest, nil
}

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

// Settings returns the lines of a config that give the module something, as they would
// stand in its entry, with none of them commented out.
func (r *Report) Settings() (lines []string) {
	for line := range strings.Lines(r.snippet("tool", 0)) {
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
