// Package inspect finds out what a stranger's module is and what it could reach,
// running it with nothing granted.
package inspect

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/extism"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/schema"
	"github.com/wasmtool/wasmtool/internal/text"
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

// File inspects the module at path, under the given limits.
func File(ctx context.Context, rt *runtime.Runtime, path string, limits runtime.Limits) *Report {
	r := &Report{File: path}
	if err := r.fill(ctx, rt, limits.WithDefaults()); err != nil {
		failure, ok := errors.AsType[*abi.Error](err)
		if !ok {
			failure = abi.Errorf(abi.InvalidModule, "the module cannot be read: %w", err)
		}
		r.Error = &abi.Error{Code: failure.Code, Message: failure.Message}
	}
	return r
}

func (r *Report) fill(ctx context.Context, rt *runtime.Runtime, limits runtime.Limits) error {
	binary, err := r.read(limits.Module)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(binary)
	r.SHA256, r.Size = hex.EncodeToString(digest[:]), int64(len(binary))
	// If this fails, so does the load, which gives the reason.
	if module, err := wasm.Parse(binary); err == nil {
		r.readInterface(&module.Interface)
	}
	name := toolName(r.File)
	tool, err := rt.Add(runtime.Spec{Name: name, Module: binary, Limits: limits})
	if err != nil {
		return err
	}
	defer func() { _ = tool.Close() }()
	info, err := tool.Load(ctx, nil)
	if err != nil {
		return err
	}
	if err := r.readInfo(ctx, info); err != nil {
		return err
	}
	r.Config = r.snippet(name, limits.Memory)
	return nil
}

// read takes the file once, so that the digest is that of the module which runs.
func (r *Report) read(limit int64) ([]byte, error) {
	info, err := os.Stat(r.File)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	if r.Size = info.Size(); r.Size > limit {
		return nil, abi.Errorf(abi.TooLarge, "the module is %s; the module limit is %s", text.SizeOver(r.Size, limit), text.Size(limit))
	}
	file, err := os.Open(r.File)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, limit+1))
}

func (r *Report) readInterface(module *wasm.Interface) {
	r.Convention = conventionOf(module)
	r.Imports = []string{}
	for _, imported := range module.Imports {
		r.Imports = append(r.Imports, imported.Module+"."+imported.Name)
	}
	r.Reach = reachOf(module.Imports, r.Convention)
	r.Memory = &Memory{Initial: int64(module.InitialPages) * wasm.PageSize}
	if maximum := int64(module.MaxPages) * wasm.PageSize; maximum < 4<<30 {
		r.Memory.Maximum = maximum
	}
}

// conventionOf says what a module was written as, whether or not it loads.
func conventionOf(module *wasm.Interface) string {
	switch _, _, hasStart := module.Export("_start"); {
	case convention.IsNative(module):
		return convention.NativeName
	case extism.Is(module):
		return extism.Name
	case hasStart:
		return convention.CommandName
	}
	return ""
}

func (r *Report) readInfo(ctx context.Context, info *runtime.Info) error {
	manifest := &info.Manifest
	if r.Convention == convention.NativeName { // the others have no name of their own
		r.Name, r.Version, r.Description = manifest.Name, manifest.Version, manifest.Description
	}
	r.Operations, r.Memory.Snapshot = manifest.Operations, info.SnapshotMemory
	r.Reset = &Reset{Reason: info.SlowReset}
	if r.Convention == convention.CommandName || (r.Convention == extism.Name && r.Operations[0].Name == "_start") {
		r.Reset.Reason = "it is a program, which does all of its own start-up in each run"
	}
	r.Reset.Fast = r.Reset.Reason == ""
	r.Warnings = append(r.Warnings, info.Warnings...)
	for _, operation := range r.Operations {
		if ctx.Err() != nil {
			return abi.Errorf(abi.Canceled, "the schemas were not all read")
		}
		input, output, err := Schemas(operation)
		if failure, faulty := errors.AsType[*abi.Error](err); faulty && r.Convention == extism.Name {
			r.Warnings = append(r.Warnings, "calls go unchecked, because "+failure.Message)
		} else if faulty {
			return err
		}
		for _, warning := range append(input.Warnings(), output.Warnings()...) {
			r.Warnings = append(r.Warnings, fmt.Sprintf("in a schema of %q: %s", operation.Name, warning))
		}
	}
	return nil
}

// Schemas compiles an operation's schemas. If either is faulty, both are nil,
// which accepts everything.
func Schemas(operation abi.Operation) (input, output *schema.Schema, err error) {
	side := "input"
	if operation.InputSchema != nil {
		input, err = schema.Compile(operation.InputSchema)
	}
	if operation.OutputSchema != nil && err == nil {
		side = "output"
		output, err = schema.Compile(operation.OutputSchema)
	}
	if err != nil {
		return nil, nil, abi.Errorf(abi.InvalidModule, "the %s schema of the operation %q is unusable: %w", side, operation.Name, err)
	}
	return input, output, nil
}
