// Package toolworld is the dialect of components that speak our own ABI, as those of the
// Python SDK do. The world is wasmtool:tool, in sdk/python/tool.wit.
//
// Its exports give the same manifest and responses as a core module's. Its one import runs
// a host function by name, since an embedder's names cannot be written in WIT. Only the
// names in the component's payload are served, so what it can reach is known before it runs.
package toolworld

import (
	"slices"
	"strings"
	"sync"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component/wasip2"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/text"
)

// Dialect is that of the world wasmtool:tool.
var Dialect = component.Dialect{Matches: matches, Bind: bind, Lookup: lookUp}

const (
	guestInterface = "wasmtool:tool/guest@"
	hostInterface  = "wasmtool:tool/host@"
	// version begins every version that this release serves.
	version = "1."
)

// IsWorld reports whether the encoded world of a linked component is this dialect's.
func IsWorld(encoded []byte) bool {
	world, err := wit.DecodeWorld(encoded)
	return err == nil && matches(world)
}

func matches(world *wit.World) bool {
	return slices.ContainsFunc(world.Exports, func(e wit.Export) bool { return strings.HasPrefix(e.Interface, guestInterface) })
}

// tool is one component, bound.
type tool struct{ warm, describe, call *wit.Export }

func bind(world *wit.World, settings *convention.Settings) (component.Operations, error) {
	if err := convention.CheckPayload(settings.Payload); err != nil {
		return nil, err
	}
	find := func(name, signature string) *wit.Export {
		for n, e := range world.Exports {
			if strings.HasPrefix(e.Interface, guestInterface+version) && e.Name == name && (wit.Scope{}).Func(signature).Equal(e.Type) {
				return &world.Exports[n]
			}
		}
		return nil
	}
	t := &tool{find("warm", "()"), find("describe", "() -> string"), find("call", "(operation: string, arguments: string) -> string")}
	if t.warm == nil || t.describe == nil || t.call == nil {
		return nil, abi.Errorf(abi.InvalidModule, "it must export warm, describe and call as version 1 of wasmtool:tool/guest has them; "+
			"if it was built for a later version, upgrade wasmtool")
	}
	return t, nil
}

func (t *tool) Start(i *component.Instance) error {
	_, err := i.Invoke(t.warm, 0)
	return err
}

func (t *tool) Describe(i *component.Instance) (abi.Manifest, error) {
	manifest, err := i.Invoke(t.describe, convention.MaxManifestBytes)
	if err != nil {
		return abi.Manifest{}, err
	}
	return convention.ParseManifest([]byte(manifest.(string)))
}

func (t *tool) Call(i *component.Instance, operation string, with []byte) (abi.Response, error) {
	response, err := i.Invoke(t.call, i.Settings.MaxOutput+int64(convention.Envelope), operation, string(with))
	if err != nil {
		return abi.Response{}, err
	}
	return convention.ParseResponse([]byte(response.(string)), i.Settings.JSON)
}

var host = sync.OnceValue(func() wasip2.Interface {
	return wasip2.Define(wit.Scope{}.With("", "record failure { code: string, message: string, tool-code: option<string> }"), wasip2.Calls{
		"call(function: string, request: string) -> result<string, failure>": callHost,
	})
})

func lookUp(interfaceWithVersion, name string) (wasip2.Function, bool) {
	if !strings.HasPrefix(interfaceWithVersion, hostInterface+version) {
		return wasip2.Function{}, false
	}
	function, ok := host()[name]
	return function, ok
}

func callHost(h *wasip2.Host, args []wit.Value) (wit.Value, error) {
	function := args[0].(string)
	if !slices.Contains(h.Settings.Payload.Functions, function) {
		return nil, abi.Errorf(abi.Trap, "the tool called the host function %q, which its payload does not list", text.Clip(function, 128))
	}
	output, failure, err := h.Guest.CallHost(function, []byte(args[1].(string)))
	if failure != nil {
		var toolCode wit.Case
		if failure.ToolCode != "" {
			toolCode = wit.Some(failure.ToolCode)
		}
		return wit.Case{Index: 1, Payload: []wit.Value{string(failure.Code), failure.Message, toolCode}}, err
	}
	return wit.Case{Payload: string(output)}, err
}
