// Package inspect finds out what a stranger's module is and what it could reach,
// running it with nothing granted.
package inspect

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/ironclaw"
	"github.com/wasmtool/wasmtool/internal/modulefile"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component/toolworld"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/detect"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/extism"
	"github.com/wasmtool/wasmtool/internal/sandbox/linker"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/runtime"
)

// Report is what is known of a module, in the form of wasmtool inspect --json.
// If the module does not load, Error is set and some of the rest is missing.
type Report struct {
	File       string `json:"file"`
	SHA256     string `json:"sha256,omitempty"`
	Size       int64  `json:"size"`
	Convention string `json:"convention,omitempty"`
	// These four are the module's own words.
	Name        string          `json:"name,omitempty"`
	Version     string          `json:"version,omitempty"`
	Description string          `json:"description,omitempty"`
	Operations  []abi.Operation `json:"operations,omitempty"`

	Imports []string `json:"imports,omitzero"`
	Reach   []Reach  `json:"reach,omitzero"`
	// Config is a config file with the grants that Reach calls for.
	Config   string     `json:"config,omitempty"`
	Memory   *Memory    `json:"memory,omitempty"`
	Reset    *Reset     `json:"reset,omitempty"`
	Warnings []string   `json:"warnings,omitempty"`
	Error    *abi.Error `json:"error,omitempty"`

	manifest     *ironclaw.Manifest // nil unless it is an IronClaw tool's
	said         *abi.Manifest      // nil unless it loads
	speaksOurABI bool               // as a core module or as a component

	hostDescribed bool
	command       bool // it is a WASI command, as a core module or as a component
}

// Memory is a module's linear memory, in bytes.
type Memory struct {
	Initial int64 `json:"initial"`
	// Maximum is 0 if the module leaves that to the host's limit.
	Maximum int64 `json:"maximum,omitempty"`
	// Snapshot is what each call begins with.
	Snapshot int64 `json:"snapshot,omitempty"`
}

// Reset says whether calls begin from a snapshot taken after start-up, or why not.
type Reset struct {
	Fast   bool   `json:"fast"`
	Reason string `json:"reason,omitempty"`
}

// File inspects the module at path under the given limits, with the engine and
// the compile cache of base.
func File(ctx context.Context, base *registry.Registry, path string, limits registry.Limits) *Report {
	r := &Report{File: path}
	r.record(r.fill(ctx, base, limits.WithDefaults()))
	return r
}

func (r *Report) record(err error) {
	if err != nil {
		failure, ok := errors.AsType[*abi.Error](err)
		if !ok {
			failure = abi.Errorf(abi.Internal, "%w", err)
		}
		r.Error = &abi.Error{Code: failure.Code, Message: failure.Message}
	}
}

func (r *Report) fill(ctx context.Context, base *registry.Registry, limits registry.Limits) error {
	// The file is read once, so that the digest is that of the module which runs.
	binary, err := modulefile.Read(r.File, limits.Module)
	if err != nil {
		if info, err := os.Stat(r.File); err == nil && info.Mode().IsRegular() {
			r.Size = info.Size()
		}
		return err
	}
	return r.load(ctx, base, toolName(r.File), registry.ToolSpec{Module: binary, Limits: limits}, registry.Limits{})
}

// load starts a module as the tool of that name, under its own limits and the shared ones.
func (r *Report) load(ctx context.Context, base *registry.Registry, name string, spec registry.ToolSpec, shared registry.Limits) error {
	binary := spec.Module
	digest := sha256.Sum256(binary)
	r.SHA256, r.Size = hex.EncodeToString(digest[:]), int64(len(binary))
	// If this fails, so does the load, which gives the reason.
	if module, err := linker.Parse(binary); err == nil {
		_, payload, _ := wasm.CutPayload(binary)
		module.Imports = append(module.Imports, convention.PayloadImports(payload)...)
		r.readInterface(&module.Interface)
	}
	reg, err := base.Derive(registry.Options{Limits: shared, Tools: map[string]registry.ToolSpec{name: spec}})
	if err != nil {
		return err
	}
	defer func() { _ = reg.Close() }()
	tool, err := reg.Describe(ctx, name)
	if tool.Module != nil {
		r.readInfo(tool.Module)
	}
	if err != nil {
		return err
	}
	r.Warnings, r.Config = tool.Warnings, r.snippet(name, spec.Limits.WithDefaults().Memory)
	return nil
}

// readInterface fills in what the binary shows, whether or not it loads.
func (r *Report) readInterface(module *wasm.Interface) {
	kind := detect.Kind(module)
	r.Convention, r.Reach = kind.Name, reachOf(module.Imports, kind)
	r.hostDescribed = kind.HostDescribes != nil && kind.HostDescribes(module)
	r.command = kind.Name == convention.Command.Name || component.IsCommand(module)
	r.speaksOurABI = kind.Name == convention.Native.Name || toolworld.IsWorld(module.World)
	r.Imports, r.manifest = []string{}, manifestOf(module)
	for _, imported := range module.Imports {
		r.Imports = append(r.Imports, imported.Module+"."+imported.Name)
	}
	r.Memory = &Memory{Initial: int64(module.InitialPages) * wasm.PageSize}
	if maximum := int64(module.MaxPages) * wasm.PageSize; maximum < 4<<30 {
		r.Memory.Maximum = maximum
	}
}

// readInfo fills in what starting the module showed.
func (r *Report) readInfo(info *runtime.Info) {
	manifest := &info.Manifest
	r.said = manifest
	if r.speaksOurABI || r.manifest != nil { // the others have no name of their own
		r.Name, r.Version, r.Description = manifest.Name, manifest.Version, manifest.Description
	}
	r.Operations, r.Memory.Snapshot = manifest.Operations, info.SnapshotMemory
	r.Reset = &Reset{Reason: info.SlowReset}
	if r.command || (r.Convention == extism.Kind.Name && r.Operations[0].Name == "_start") {
		r.Reset.Reason = "it is a program, which does all of its own start-up in each run"
	}
	r.Reset.Fast = r.Reset.Reason == ""
}
