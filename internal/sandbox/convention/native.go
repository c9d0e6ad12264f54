package convention

import (
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/internal/text"
)

// NativeModule is the import module of version 1 of our own ABI.
const NativeModule = "wasmtool_v1"

// Envelope is the part of a response, in bytes, that does not count against the output limit.
const Envelope = len(`{"output":}`)

// HostFunctions are the functions that the ABI defines, beside the embedder's
// own, whose names begin with EmbedderPrefix.
var HostFunctions = []string{
	"log.write", "progress.report", "catalog.search", "catalog.get", "catalog.services",
	"catalog.match", "catalog.list_services",
	"http.request", "kv.get", "kv.list", "kv.set", "kv.delete",
	"tools.call", "tools.call_many", "tools.list",
}

// EmbedderPrefix begins the name of each of the embedder's own functions.
const EmbedderPrefix = "host."

// IsHostFunction reports whether a guest may import a function of that name.
func IsHostFunction(name string) bool {
	return slices.Contains(HostFunctions, name) || (strings.HasPrefix(name, EmbedderPrefix) && name != EmbedderPrefix)
}

type native struct {
	Settings
	imports                          []wasm.Import
	initialize, warm, describe, call int
}

// Native is the convention of our own ABI, which the SDKs speak.
var Native = Kind{Name: "wasmtool", Matches: isNative, Bind: bindNative, Reaches: nativeReaches}

func nativeReaches(imported wasm.Import) ([]string, bool) {
	if imported.Module == NativeModule && IsHostFunction(imported.Name) {
		return []string{imported.Name}, true
	}
	_, usesPayload := payloadImports[imported.Name]
	return nil, imported.Module == NativeModule && (usesPayload || imported.Name == "read" || imported.Name == "respond")
}

func isNative(module *wasm.Interface) bool {
	return slices.ContainsFunc(module.Exports, func(e wasm.Export) bool { return strings.HasPrefix(e.Name, "wasmtool_") }) ||
		slices.ContainsFunc(module.Imports, func(i wasm.Import) bool { return strings.HasPrefix(i.Module, "wasmtool") })
}

func bindNative(module *wasm.Interface, settings Settings) (Convention, error) {
	for _, imported := range module.Imports {
		if err := checkNativeImport(imported); err != nil {
			return nil, err
		}
	}
	if err := CheckPayload(settings.Payload); err != nil {
		return nil, err
	}
	c := &native{Settings: settings, imports: module.Imports}
	for _, export := range []struct {
		position *int
		name     string
		params   string
		required bool
	}{
		{&c.call, "wasmtool_call", "i", true}, {&c.describe, "wasmtool_describe", "", true},
		{&c.initialize, "_initialize", "", false}, {&c.warm, "wasmtool_warm", "", false},
	} {
		var err error
		if *export.position, err = OptionalExport(module, export.name, wasm.Signature{Params: export.params}); err != nil {
			return nil, err
		}
		if *export.position < 0 && export.required {
			return nil, abi.Errorf(abi.InvalidModule, "it does not export %s; a tool exports wasmtool_describe, wasmtool_call and memory", export.name)
		}
	}
	if !module.ExportsMemory {
		return nil, abi.Errorf(abi.InvalidModule, `it does not export its memory as "memory"`)
	}
	if isCommand(module) && c.initialize < 0 {
		return nil, abi.Errorf(abi.InvalidModule, "it was built as a program, with _start, and so would never be set up; "+
			"build it as a library (Go: -buildmode=c-shared; C: -mexec-model=reactor)")
	}
	return c, nil
}

func checkNativeImport(imported wasm.Import) error {
	switch {
	case imported.Module == WASIModule:
		return nil
	case imported.Module != NativeModule:
		return UnknownImport(imported)
	case imported.Name == "read":
		return CheckImport(imported, wasm.Signature{Params: "i"})
	case imported.Name == "respond":
		return CheckImport(imported, wasm.Signature{Params: "ii"})
	case payloadImports[imported.Name] != wasm.Signature{}:
		return CheckImport(imported, payloadImports[imported.Name])
	case IsHostFunction(imported.Name):
		return CheckImport(imported, wasm.Signature{Params: "ii", Results: "i"})
	}
	return abi.Errorf(abi.InvalidModule, "it imports %q from %s, and no such host function exists%s",
		imported.Name, NativeModule, suggest.Hint(imported.Name, append([]string{"read", "respond"}, HostFunctions...)))
}

func (c *native) NewSession(guest Guest) Session { return &nativeSession{native: c, guest: guest} }

type nativeSession struct {
	*native
	Stateless
	guest Guest
	// The pending message is head, body and a closing brace, kept apart so that
	// a large body is copied only once, into the guest.
	head, body []byte
	response   []byte // nil until the guest responds
	calling    bool   // as opposed to starting or describing
	stack      [1]uint64
}

// Restore drops what a start function that was cut short left pending.
func (s *nativeSession) Restore(any) { s.forget() }

func (s *nativeSession) forget() {
	s.response, s.head, s.body, s.calling = nil, s.head[:0], nil, false
}

func (s *nativeSession) pendingLength() uint64 {
	if len(s.head) == 0 {
		return 0
	}
	return uint64(len(s.head) + len(s.body) + len("}"))
}

func (s *nativeSession) Import(n int, stack []uint64) error {
	switch name := s.imports[n].Name; name {
	case "read":
		return s.read(stack[0])
	case "respond":
		return s.respond(stack[0], stack[1])
	case "payload_read":
		return s.readPayload(stack)
	case "payload_call":
		return s.callListed(stack)
	default:
		err := s.callHost(name, stack[0], stack[1])
		stack[0] = s.pendingLength()
		return err
	}
}

func (s *nativeSession) read(pointer uint64) error {
	into, err := Slice(s.guest, "read", pointer, s.pendingLength())
	if err != nil || len(into) == 0 {
		return err
	}
	copy(into[copy(into, s.head):], s.body)
	into[len(into)-1] = '}'
	return s.guest.Charge(int64(len(into)) / 4)
}

func (s *nativeSession) respond(pointer, length uint64) error {
	if s.response != nil {
		return abi.Errorf(abi.Trap, "the tool responded twice in one call")
	}
	response, err := Slice(s.guest, "respond", pointer, length)
	if err != nil {
		return err
	}
	switch {
	case !s.calling && length > MaxManifestBytes:
		return manifestTooLarge(len(response))
	case s.calling && int64(len(response)-Envelope) > s.MaxOutput:
		return abi.Errorf(abi.TooLarge, "the tool's response is %s; the output limit is %s", text.SizeOver(int64(length), s.MaxOutput), text.Size(s.MaxOutput))
	}
	if err := s.guest.Buffer(int64(length)); err != nil {
		return err
	}
	s.response = append([]byte{}, response...)
	return s.guest.Charge(int64(length))
}

func (s *nativeSession) callHost(function string, pointer, length uint64) error {
	request, err := Slice(s.guest, function, pointer, length)
	if err != nil {
		return err
	}
	output, failure, err := s.guest.CallHost(function, request)
	if failure == nil {
		s.head, s.body = append(s.head[:0], `{"output":`...), output
		return err
	}
	s.head, s.body = appendFailure(append(s.head[:0], `{"error":`...), failure), nil
	return err
}

// appendFailure appends a host function's error as the JSON object that a guest reads.
func appendFailure(dst []byte, failure *abi.Error) []byte {
	dst = jsonscan.AppendString(append(dst, `{"code":`...), string(failure.Code))
	dst = jsonscan.AppendString(append(dst, `,"message":`...), failure.Message)
	if failure.ToolCode != "" {
		dst = jsonscan.AppendString(append(dst, `,"toolCode":`...), failure.ToolCode)
	}
	return append(dst, '}')
}

// invoke runs an export and returns its response, leaving nothing behind.
func (s *nativeSession) invoke(export int, stack []uint64) (response []byte, err error) {
	if export >= 0 {
		err = s.guest.Invoke(export, stack)
	}
	response = s.response
	s.forget()
	return response, err
}

func (s *nativeSession) Start() error {
	_, err := s.invoke(s.initialize, nil)
	if err == nil {
		_, err = s.invoke(s.warm, nil)
	}
	return err
}

func (s *nativeSession) Describe() (abi.Manifest, error) {
	response, err := s.invoke(s.describe, nil)
	if err != nil {
		return abi.Manifest{}, err
	}
	return ParseManifest(response)
}

func (s *nativeSession) Call(operation string, with []byte) (abi.Response, error) {
	s.head = jsonscan.AppendString(append(s.head[:0], `{"operation":`...), operation)
	s.head, s.body = append(s.head, `,"with":`...), with
	s.stack[0], s.calling = s.pendingLength(), true
	response, err := s.invoke(s.call, s.stack[:])
	if err != nil {
		return abi.Response{}, err
	}
	return ParseResponse(response, s.JSON)
}
