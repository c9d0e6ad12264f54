package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/wasmtool/wasmtool/codemode"
	"github.com/wasmtool/wasmtool/internal/config/interpreter"
	"github.com/wasmtool/wasmtool/internal/modulefile"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
	"github.com/wasmtool/wasmtool/registry"
)

const (
	// typeCode is a type of the config alone. To a registry, the tool is a module like any other.
	typeCode = "code"
	// codeTool is the tool that the flags add.
	codeTool = "code"
	// envInterpreter names a local copy of the interpreter, unless the config does.
	envInterpreter = "WASMTOOL_QUICKJS"
)

// checkCodeKeys keeps a code tool to the one grant that a script can use.
func checkCodeKeys(tool yamlnode.Node) error {
	return tool.Entries(func(key, value yamlnode.Node) error {
		if slices.Contains(keysOfAnyType, key.Value) {
			return nil
		}
		if key.Value != "grants" {
			return key.Errorf("a code tool takes no %s; remove that key", yamlnode.Quote(key.Value))
		}
		return value.Entries(func(grant, _ yamlnode.Node) error {
			if grant.Value == "tools" {
				return nil
			}
			return grant.Errorf("a code tool takes only the grant tools; give %s to a tool that its scripts may call", yamlnode.Quote(grant.Value))
		})
	})
}

// applyCode adds the tool of --code. One that the config defines keeps its own grant.
func (f *Flags) applyCode(c *Config) error {
	if !f.Code && !f.CodeOnly {
		return nil
	}
	tool, defined := c.Tools[codeTool]
	switch {
	case !defined:
		tool.Type, tool.Grants.Tools = typeCode, []string{"*"}
	case tool.Type != typeCode:
		return errors.New(`code mode adds the tool "code", and another tool has that name; rename it, or give a tool of the config type: code`)
	}
	tool.Hidden = false
	c.Tools[codeTool] = tool
	switch {
	case f.CodeOnly:
		c.Offer = []string{codeTool}
	case len(c.Offer) > 0:
		c.Offer = append(c.Offer, codeTool)
	}
	return nil
}

// resolveCodeOrRefuse is resolveCode, but if the interpreter cannot be fetched the code
// tools fail alone. It is still an error if a local copy is wrong, or nothing else is offered.
func (c *Config) resolveCodeOrRefuse(ctx context.Context, wiring Wiring) error {
	err := c.resolveCode(ctx, wiring)
	isLocal := wiring.Interpreter != nil || c.interpreterFile() != ""
	offersOthers := len(c.Offer) == 0 || slices.ContainsFunc(c.Offer, func(name string) bool { return c.Tools[name].Type != typeCode })
	if err == nil || isLocal || !offersOthers || ctx.Err() != nil {
		return err
	}
	for name, tool := range c.Tools {
		if tool.Type == typeCode {
			// An empty module never loads, so the supplier is always asked.
			tool.Type, tool.Module, tool.Supplier = registry.TypeWasm, []byte{}, refusal(err.Error())
			c.Tools[name] = tool
		}
	}
	return nil
}

// resolveCode gives each code tool its module. The interpreter is got only if one needs it.
func (c *Config) resolveCode(ctx context.Context, wiring Wiring) error {
	var module []byte
	for name, tool := range c.Tools {
		if tool.Type != typeCode {
			continue
		}
		if tool.Hidden {
			c.Tools[name] = Tool{ToolSpec: registry.ToolSpec{Type: registry.TypeMock, Hidden: true}} // only its name is left
			continue
		}
		if module == nil {
			binary, err := c.interpreter(ctx, wiring)
			if err == nil {
				module, err = codemode.Module(binary)
			}
			if err != nil {
				return fmt.Errorf("code mode needs its interpreter: %w; for a local copy, set %s or the config's quickjs key to the file %s", err, envInterpreter, interpreter.Name)
			}
		}
		tool.Type, tool.Module = registry.TypeWasm, module
		c.Tools[name] = tool
	}
	return nil
}

func (c *Config) interpreter(ctx context.Context, wiring Wiring) ([]byte, error) {
	if wiring.Interpreter != nil {
		return wiring.Interpreter, nil
	}
	if file := c.interpreterFile(); file != "" {
		return modulefile.Read(file, registry.Limits{}.WithDefaults().Module)
	}
	return interpreter.Get(ctx, wiring.AnnounceDownload)
}

// interpreterFile returns the local copy of the interpreter that the user named, or "".
func (c *Config) interpreterFile() string {
	return cmp.Or(c.QuickJS, expandHome(os.Getenv(envInterpreter)))
}
