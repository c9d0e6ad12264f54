package registry

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/modulefile"
	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/internal/suggest"
)

// check finds the first fault in the options, taking tools in order of name.
func (o *Options) check(cacheDir string) error {
	if err := checkLimits(o.Limits); err != nil {
		return err
	}
	if index, ok := o.Catalog.(*catalog.Index); ok && index == nil {
		return errors.New("the catalog is a nil *catalog.Index; check the error of catalog.Load, or leave Options.Catalog unset")
	}
	if slices.ContainsFunc(o.Steps, func(step Step) bool { return step == nil }) {
		return errors.New("one of the steps is nil; leave it out")
	}
	for _, name := range o.Offer {
		if err := o.checkKnown(name); err != nil {
			return fmt.Errorf("the tools to offer: %w", err)
		}
	}
	if err := o.checkRoles(); err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(o.Tools))
	modules := sync.OnceValue(func() (m moduleFiles) {
		for _, name := range names {
			for _, path := range modulefile.Files(o.Tools[name].ModuleFile) {
				m.tools, m.paths = append(m.tools, name), append(m.paths, path)
			}
		}
		m.PathIndex = rule.NewPathIndex(m.paths...)
		return m
	})
	for _, name := range names {
		spec := o.Tools[name]
		if name == rule.CatalogTool {
			spec.Grants.Catalog, spec.Grants.CatalogPerTenant = nil, false // the one grant that it may be given
		}
		if rule.IsBuiltIn(name) && spec.Type == "" && spec.wasmSetting() == "" {
			spec.Type = TypeNative
		} else if err := rule.ToolName(name); err != nil {
			return err
		}
		if err := spec.check(); err != nil {
			return fmt.Errorf("tool %q: %w", name, err)
		}
		for _, pattern := range spec.Grants.Tools {
			if err := o.checkToolPattern(pattern); err != nil {
				return fmt.Errorf("tool %q: its tools grant: %w", name, err)
			}
		}
		for _, mount := range spec.Grants.Files {
			if err := o.checkMount(mount, modules, cacheDir); err != nil {
				return fmt.Errorf("tool %q: %w", name, err)
			}
		}
	}
	return nil
}

func (s *ToolSpec) check() error {
	if s.CostUSD < 0 || math.IsNaN(s.CostUSD) || math.IsInf(s.CostUSD, 0) {
		return fmt.Errorf("the price %v is not an amount of 0 or more", s.CostUSD)
	}
	if err := checkLimits(s.Limits); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.Operations)) {
		op := s.Operations[name]
		if err := op.check(name, s.Type); err != nil {
			return fmt.Errorf("operation %s: %w", quote(name), err)
		}
	}
	switch s.Type {
	case "", TypeWasm:
		if s.Module == nil && s.ModuleFile == "" {
			return errors.New("it has no module; give it one, or the type native or mock")
		}
		if s.Module != nil && s.ModuleFile != "" {
			return errors.New("it has both Module and ModuleFile; set one of them")
		}
	case TypeNative, TypeMock:
		if setting := s.wasmSetting(); setting != "" {
			return fmt.Errorf("a %s tool cannot have %s; remove that, or make its type wasm", s.Type, setting)
		}
	default:
		return fmt.Errorf("the type %s is not wasm, native or mock%s", quote(s.Type), suggest.Hint(s.Type, []string{TypeWasm, TypeNative, TypeMock}))
	}
	return nil
}

// wasmSetting names a setting of s that means something only to a wasm tool.
func (s *ToolSpec) wasmSetting() string {
	switch g := s.Grants; {
	case s.Module != nil || s.ModuleFile != "" || s.SHA256 != "" || s.Supplier != nil || s.Manifest != nil:
		return "a module or its digest"
	case g.Catalog != nil || g.CatalogPerTenant || g.Tmp || len(g.Files)+len(g.Env)+len(g.Functions)+len(g.Tools) > 0:
		return "grants"
	case s.Stateful:
		return "state"
	case len(s.Args)+len(s.Config) > 0:
		return "args or config"
	}
	return ""
}

func checkLimits(l Limits) error {
	lowest := min(int64(l.Timeout), l.Memory, l.Fuel, l.Input, l.Output, l.Message, l.Logs, l.Module, l.FileWrite,
		int64(min(l.JSONDepth, l.JSONValues, l.OpenFiles)))
	if lowest < 0 {
		return fmt.Errorf("a limit is negative in %+v; use 0 for the default", l)
	}
	return nil
}

// moduleFiles lists the files that modules are read from, each beside its tool.
type moduleFiles struct {
	rule.PathIndex
	tools, paths []string
}

// checkMount keeps a tool from writing code that the host will run.
func (o *Options) checkMount(mount Mount, modules func() moduleFiles, cacheDir string) error {
	if !mount.Write {
		return nil
	}
	if n, held := modules().FirstIn(mount.Path); held {
		return rule.ErrInReach(mount.Path, "the module of "+quote(modules().tools[n]), modules().paths[n])
	}
	if rule.Holds(cacheDir, mount.Path) {
		return fmt.Errorf("the writable folder %q is part of the compile cache, %q; grant another folder", mount.Path, cacheDir)
	}
	return rule.OutOfReach(mount.Path, "the compile cache", cacheDir)
}
