package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/wasmtool/wasmtool/internal/origin"
	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
	"github.com/wasmtool/wasmtool/registry"
)

// Engines lists the names of the engines, the default first.
var Engines = []string{"wazero", "wasmtime"}

// Flags holds the command line's settings as they were typed. An empty one is unset.
type Flags struct {
	Config, Catalog, Engine string
	Timeout, Memory, Fuel   string
	Modules                 []string // NAME=FILE
	Allow                   []string // [NAME:]GRANT
	Code, CodeOnly          bool
	Offline                 bool
}

// ConfigFile returns the config that the flag or the environment names, or "".
func (f *Flags) ConfigFile() string { return expandHome(cmp.Or(f.Config, os.Getenv(EnvFile))) }

// apply lays the flags over a config.
func (f *Flags) apply(c *Config) error {
	tools, err := parseModules(f.Modules)
	if err != nil {
		return err
	}
	for _, flag := range f.Allow {
		if err := allow(tools, flag); err != nil {
			return fmt.Errorf("--allow: %w", err)
		}
	}
	// A module replaces its namesake whole, and so inherits no grant.
	maps.Copy(c.Tools, tools)
	if err := f.applyCode(c); err != nil {
		return err
	}
	if err := checkSource(f.Catalog); err != nil {
		return fmt.Errorf("--catalog: %w", err)
	}
	c.Catalog = cmp.Or(expandHome(f.Catalog), c.Catalog)
	c.Engine = cmp.Or(f.Engine, c.Engine, Engines[0])
	if err := checkChoice(c.Engine, Engines); err != nil {
		return fmt.Errorf("--engine: %w", err)
	}
	return f.applyLimits(c)
}

func (f *Flags) applyLimits(c *Config) error {
	timeout, timeoutErr := parseFlag("--timeout", f.Timeout, parseDuration)
	memory, memoryErr := parseFlag("--memory", f.Memory, parseSize)
	fuel, fuelErr := parseFlag("--fuel", f.Fuel, parseCount[int64])
	override := func(l *registry.Limits) {
		l.Timeout, l.Memory, l.Fuel = cmp.Or(timeout, l.Timeout), cmp.Or(memory, l.Memory), cmp.Or(fuel, l.Fuel)
	}
	override(&c.Limits)
	for name, spec := range c.Tools {
		override(&spec.Limits)
		c.Tools[name] = spec
	}
	return cmp.Or(timeoutErr, memoryErr, fuelErr)
}

func parseFlag[T any](name, typed string, parse func(string) (T, error)) (result T, err error) {
	if typed == "" {
		return result, nil
	}
	if result, err = parse(typed); err != nil {
		return result, fmt.Errorf("%s: %w", name, err)
	}
	return result, nil
}

func parseModules(flags []string) (map[string]Tool, error) {
	tools := map[string]Tool{}
	for _, flag := range flags {
		name, file, _ := strings.Cut(flag, "=")
		err := rule.ToolName(name)
		if file == "" {
			err = errors.New("write NAME=FILE, such as weather=weather.wasm")
		} else if origin.IsRemote(file) {
			err = errors.New("it takes a file; put a module from elsewhere in a config, with wasmtool add")
		} else if _, repeated := tools[name]; repeated {
			err = errors.New("that name is already taken by another --module")
		}
		if err != nil {
			return nil, fmt.Errorf("--module %s: %w", yamlnode.Quote(flag), err)
		}
		tools[name] = Tool{ToolSpec: registry.ToolSpec{ModuleFile: expandHome(file)}}
	}
	return tools, nil
}
