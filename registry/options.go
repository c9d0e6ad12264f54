package registry

import (
	"cmp"
	"encoding/json"
	"log/slog"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/runtime"
)

type (
	// Limits bounds each call of a tool. A zero field takes the default.
	Limits = runtime.Limits
	// Budget bounds all the calls of a registry together. A zero field takes the default.
	Budget = runtime.Budget
	// Mount shows a tool one folder or file of the host.
	Mount = runtime.Mount
	// Event is something that happens during a call, such as a line of log.
	Event = runtime.Event
	// Engine executes WebAssembly.
	Engine = runtime.Engine
)

// The values of [ToolSpec.Type].
const (
	// TypeWasm runs the tool's own module.
	TypeWasm = "wasm"
	// TypeNative gives the built-in operations echo and identity another name.
	TypeNative = "native"
	// TypeMock has [Options.Mock] answer, outside the sandbox.
	TypeMock = "mock"
)

// Options configures a [Registry]. The zero value gives the tool "native" under
// the default limits. Later releases may add fields.
//
// [New] copies the maps and slices in it, all but the bytes of a module, so
// changing them afterwards has no effect.
type Options struct {
	// Tools holds further tools by name. A name has up to 128 bytes of letters,
	// digits, _ and -; "native" and "catalog" are the built-in tools, and an entry
	// for one of them sets only Description, Hidden, Operations, CostUSD and Limits.
	// That for "catalog" may also narrow Grants.Catalog.
	Tools map[string]ToolSpec
	// Mock answers for the tools of type "mock". Without it they answer
	// {"message": "mock", "uses": <uses>}.
	Mock ToolExecutor
	// Catalog adds the tool "catalog", and is what [Grants.Catalog] opens.
	Catalog catalog.Reader
	// Limits applies to every tool, the built-in ones too, except where a
	// tool's own field is not zero.
	Limits Limits
	// Budget is shared by all tools.
	Budget Budget
	// Engine is wazero if nil.
	Engine Engine
	// CacheDir keeps compiled code between processes. If empty it is
	// $WASMTOOL_CACHE, else a folder in the user's cache folder, else none.
	CacheDir string
	// NoCache keeps compiled code in memory only.
	NoCache bool
	// PortableReset resets instances by the method that works on every system,
	// even where there is a faster one.
	PortableReset bool
	// Audit gets a record at level Info for each call, before that returns: what
	// was called, how it ended, its cost, the host functions that it used and
	// what it was refused. At level Debug it also gets each step as it happens.
	Audit *slog.Logger
	// AuditArguments adds to each record the arguments, and the error's message,
	// which may quote them.
	AuditArguments bool
	// Trace is the outermost step, so it sees every call, even one that a role refuses.
	// Package tracing makes one for OpenTelemetry. It must only observe: what it
	// changes or answers is neither checked nor audited.
	Trace Step
	// Steps wrap every call, the first outermost. They run inside the audit, which
	// therefore records what they refuse.
	Steps []Step
	// Login, if set, makes an HTTP server of this registry ask every request for a
	// caller's token.
	Login *Login
	// Offer, unless it is empty, names the only tools that are listed and that can
	// be called from outside. The others can still be called through [Grants.Tools].
	Offer []string
	// Roles, unless it is nil, lets a caller list and call only what one of its roles
	// names, in inner calls too. The caller comes from [capability.WithCaller]. A call
	// without one is denied; a list without one is the host's own, and shows everything.
	Roles map[string]Role
	// Approver is asked before each call of an operation with [OperationSpec.Approve].
	// If it is nil, the one from [WithApprover] is.
	Approver Approver
	// Usage counts callers' rates and spend. If it is nil the registry has its own,
	// which those derived from it share.
	Usage *Usage
	// Ledger, if set, keeps callers' spend in place of Usage.
	Ledger Ledger
}

// ToolSpec describes one tool.
type ToolSpec struct {
	// Type is [TypeWasm], [TypeNative] or [TypeMock]. With a module it may be left empty.
	// Only a wasm tool takes a module, grants, Stateful, Args and Config.
	Type string
	// Module is the WebAssembly binary. It must not change afterwards.
	Module []byte
	// ModuleFile is read at first use, in place of Module. It may be the
	// manifest.toml of an IronClaw tool.
	ModuleFile string
	// SHA256, in hexadecimal, refuses any module that has another digest.
	SHA256 string
	// Supplier, if set, is asked for ModuleFile when that is missing or wrong.
	Supplier Supplier
	// Manifest, if set, is an [abi.Manifest] as JSON, which must not change afterwards.
	// A module that gives other operations, descriptions or schemas is refused. A digest
	// does not fix those, since a module can look at the clock as it describes itself.
	Manifest json.RawMessage
	// CostUSD is the price of one call, reported in [ToolCallMeta].
	CostUSD float64
	// Limits overrides [Options.Limits], field by field.
	Limits Limits
	// Grants is all that the tool can reach.
	Grants Grants
	// Stateful keeps one instance from call to call, so that a call can see
	// what an earlier one left in memory. Calls take turns, and one that runs
	// and fails resets it.
	Stateful bool
	// Args is the command line of a WASI command.
	Args []string
	// Config is the configuration of an Extism plugin.
	Config map[string]string
	// Description replaces the module's.
	Description string
	// Hidden leaves the tool out: it is not listed, and a call of it is unknown_tool.
	Hidden bool
	// Operations corrects what the module says of its operations, by name. For a
	// WASI command these are its operations, in place of "run".
	Operations map[string]OperationSpec
}

// Grants lists what a tool may reach. The zero value grants nothing.
type Grants struct {
	// Catalog lets the tool read the part of [Options.Catalog] within the scope.
	Catalog *catalog.Scope
	// CatalogPerTenant narrows Catalog to the organisation that is the tenant of each
	// call's caller. A call that has no tenant is denied the catalog.
	CatalogPerTenant bool
	// Files lists folders and files. A writable one may not hold a module or
	// the compile cache, nor lie in that cache.
	Files []Mount
	// Tmp gives each call an empty /tmp of its own, which is gone with the call. It
	// is kept in memory, and counts against the limits Memory and FileWrite.
	Tmp bool
	// Env is the whole of the tool's environment.
	Env map[string]string
	// Tools lists what the tool may call: tools, such as "catalog", and operations,
	// such as "notes.get". A * stands for any text, as in "github.list_*", but
	// never for the tool's own name. An inner call passes through the audit and
	// the steps with the outer one's context, and draws on its time and fuel.
	Tools []string
	// Functions holds host functions. No name may be given twice, and the
	// catalog's functions are granted by Catalog alone.
	Functions []capability.Set
}

// overlay returns base with the fields that are set in own.
func overlay(base, own Limits) Limits {
	return Limits{
		Timeout:    cmp.Or(own.Timeout, base.Timeout),
		Memory:     cmp.Or(own.Memory, base.Memory),
		Fuel:       cmp.Or(own.Fuel, base.Fuel),
		Input:      cmp.Or(own.Input, base.Input),
		Output:     cmp.Or(own.Output, base.Output),
		Message:    cmp.Or(own.Message, base.Message),
		Logs:       cmp.Or(own.Logs, base.Logs),
		Module:     cmp.Or(own.Module, base.Module),
		FileWrite:  cmp.Or(own.FileWrite, base.FileWrite),
		JSONDepth:  cmp.Or(own.JSONDepth, base.JSONDepth),
		JSONValues: cmp.Or(own.JSONValues, base.JSONValues),
		OpenFiles:  cmp.Or(own.OpenFiles, base.OpenFiles),
	}
}
