package config

import (
	"slices"

	"github.com/wasmtool/wasmtool/capability/kv"
	"github.com/wasmtool/wasmtool/internal/origin"
	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
	"github.com/wasmtool/wasmtool/registry"
)

// Tool is one entry under tools. Its HTTP and key-value grants are only settings
// here: [Build] opens them and makes them host functions.
type Tool struct {
	registry.ToolSpec
	// Source and Signer are those of a remote module, whose ModuleFile is empty until
	// [Config.ResolveRemote].
	Source origin.Source
	Signer origin.Signer

	shared bool // all callers may share its memory and its writable folders
	http   *httpGrant
	kv     *kv.Options
}

// keysOfAnyType are the keys that native and mock tools take too.
var keysOfAnyType = []string{"type", "costUsd", "limits", "description", "hidden", "operations"}

func (c *Config) readTool(name, v yamlnode.Node) error {
	builtIn := rule.IsBuiltIn(name.Value)
	if err := rule.ToolName(name.Value); err != nil && !builtIn {
		return name.Errorf("%w", err)
	}
	var spec Tool
	grants := grantsTable(&spec)
	err := yamlnode.Fields{
		"type":        yamlnode.Into(&spec.Type, oneOf(registry.TypeWasm, registry.TypeNative, registry.TypeMock, typeCode)),
		"module":      spec.readModule,
		"signer":      spec.readSigner,
		"sha256":      yamlnode.Into(&spec.SHA256, yamlnode.Scalar(parseDigest)),
		"costUsd":     yamlnode.Into(&spec.CostUSD, yamlnode.Scalar(parsePrice)),
		"stateful":    yamlnode.Into(&spec.Stateful, yamlnode.Bool),
		"shared":      yamlnode.Into(&spec.shared, yamlnode.Bool),
		"args":        yamlnode.Into(&spec.Args, yamlnode.ListOf("[-s, -l]", yamlnode.Argument)),
		"config":      yamlnode.Into(&spec.Config, yamlnode.TextMap),
		"description": yamlnode.Into(&spec.Description, word),
		"hidden":      yamlnode.Into(&spec.Hidden, yamlnode.Bool),
		"operations":  yamlnode.Into(&spec.Operations, readOperations),
		"limits":      limitsTable(&spec.Limits).Read,
		"grants":      grants.Read,
	}.ReadWithAdvice(v, misplacedKeys(grants))
	if err != nil {
		return err
	}
	c.Tools[name.Value] = spec
	if builtIn {
		return v.Entries(func(key, value yamlnode.Node) error {
			if name.Value == rule.CatalogTool && key.Value == "grants" {
				return checkCatalogGrants(&spec, value)
			}
			if key.Value != "type" && slices.Contains(keysOfAnyType, key.Value) {
				return nil
			}
			return name.Errorf("%w, or remove its %s", rule.ToolName(name.Value), yamlnode.Quote(key.Value))
		})
	}
	if spec.Type == typeCode {
		return checkCodeKeys(v)
	}
	if spec.Type == registry.TypeNative || spec.Type == registry.TypeMock {
		return v.Entries(func(key, _ yamlnode.Node) error {
			if slices.Contains(keysOfAnyType, key.Value) {
				return nil
			}
			return key.Errorf("a %s tool takes no %s; remove that key, or make the type wasm", spec.Type, yamlnode.Quote(key.Value))
		})
	}
	if err := spec.Signer.Check(spec.Source); err != nil {
		return name.Errorf("the signer of %s: %w", yamlnode.Quote(name.Value), err)
	}
	if spec.ModuleFile == "" && !spec.IsRemote() {
		return name.Errorf("%s has no module; add module: FILE, or type: native or mock", yamlnode.Quote(name.Value))
	}
	return nil
}
