package config

import (
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/capability/kv"
	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/registry"
)

// Tool is one entry under tools. Its HTTP and key-value grants are only settings
// here: [Build] opens them and makes them host functions.
type Tool struct {
	registry.ToolSpec
	http *httpGrant
	kv   *kv.Options
}

// keysOfAnyType are the keys that native and mock tools take too.
var keysOfAnyType = []string{"type", "costUsd", "limits"}

func (c *Config) readTool(name, v value) error {
	if err := rule.ToolName(name.Value); err != nil {
		return name.errorf("%w", err)
	}
	var spec Tool
	err := v.fields(table{
		"type":     into(&spec.Type, oneOf(registry.TypeWasm, registry.TypeNative, registry.TypeMock)),
		"module":   into(&spec.ModuleFile, value.path),
		"sha256":   into(&spec.SHA256, scalar(parseDigest)),
		"costUsd":  into(&spec.CostUSD, scalar(parsePrice)),
		"stateful": into(&spec.Stateful, value.boolean),
		"args":     into(&spec.Args, listOf("[-s, -l]", argument)),
		"config":   into(&spec.Config, pluginConfig),
		"limits":   limitsTable(&spec.Limits).read,
		"grants":   grantsTable(&spec).read,
	})
	if err != nil {
		return err
	}
	c.Tools[name.Value] = spec
	if spec.Type == registry.TypeNative || spec.Type == registry.TypeMock {
		return v.each(func(key, _ value) error {
			if slices.Contains(keysOfAnyType, key.Value) {
				return nil
			}
			return key.errorf("a %s tool takes no %s; remove that key, or make the type wasm", spec.Type, quote(key.Value))
		})
	}
	if spec.ModuleFile == "" {
		return name.errorf("%s has no module; add module: FILE, or type: native or mock", quote(name.Value))
	}
	return nil
}

// argument is text that WASI can hand to a guest.
func argument(v value) (string, error) {
	s, err := v.text()
	if strings.Contains(s, "\x00") {
		return "", v.errorf("it holds a NUL character, which would end it early; remove that")
	}
	return s, err
}

func pluginConfig(v value) (map[string]string, error) {
	settings := map[string]string{}
	return settings, v.each(func(key, item value) (err error) {
		settings[key.Value], err = item.text()
		return err
	})
}
