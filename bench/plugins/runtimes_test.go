// Package plugins_test runs the plugins that come with Extism's Go SDK under
// that SDK and under wasmtool, and compares what they do.
package plugins_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/capability/httpgrant"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/runtime"
)

// outcome is what a run's last call did, in terms that both runtimes have.
type outcome struct {
	output, failure string
	status          int32
	logs            []string // standard output too
}

// colours are the host functions of host_multiple.wasm, with what each puts before its text.
var colours = map[string]string{"hostGreenMessage": "green ", "hostPurpleMessage": "purple "}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// folder returns a new folder with the file that the plugins look for.
func folder(t *testing.T) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "test.txt"), []byte("a line of ours"), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

// underExtism allows the loopback address, and no other host.
func underExtism(t *testing.T, module []byte, r run) (o outcome) {
	manifest := extism.Manifest{Wasm: []extism.Wasm{extism.WasmData{Data: module}}, Config: r.config, AllowedHosts: []string{"127.0.0.1"}}
	if r.files != "" {
		manifest.AllowedPaths = map[string]string{map[string]string{"ro": "ro:"}[r.files] + folder(t): "/mnt"}
	}
	var functions []extism.HostFunction
	for name, prefix := range colours {
		handle := []api.ValueType{extism.ValueTypePTR}
		functions = append(functions, extism.NewHostFunctionWithStack(name, func(_ context.Context, p *extism.CurrentPlugin, stack []uint64) {
			stack[0] = must(p.WriteString(prefix + must(p.ReadString(stack[0]))))
		}, handle, handle))
	}
	var stdout bytes.Buffer
	plugin, err := extism.NewPlugin(t.Context(), manifest, extism.PluginConfig{
		EnableWasi: true, EnableHttpResponseHeaders: true,
		RuntimeConfig: wazero.NewRuntimeConfigInterpreter(), // each plugin runs for far less time than it takes to compile
		ModuleConfig:  wazero.NewModuleConfig().WithSysWalltime().WithStdout(&stdout),
	}, functions)
	if err != nil {
		return outcome{failure: err.Error()}
	}
	defer func() { _ = plugin.Close(t.Context()) }()
	extism.SetLogLevel(extism.LogLevelTrace)
	defer extism.SetLogLevel(extism.LogLevelOff)
	plugin.SetLogger(func(_ extism.LogLevel, message string) {
		if !slices.ContainsFunc(extismsOwnLogs, func(words string) bool { return strings.Contains(message, words) }) {
			o.logs = append(o.logs, message)
		}
	})
	for range 1 + r.repeats {
		status, output, err := plugin.Call(r.export, []byte(r.input))
		if o.output, o.status = string(output), int32(status); err != nil {
			o.output, o.failure = "", err.Error()
		}
	}
	for line := range strings.Lines(stdout.String()) {
		o.logs = append(o.logs, strings.TrimSuffix(line, "\n"))
	}
	return o
}

var extismsOwnLogs = []string{"Initializing runtime", "Calling ", "Initialized Haskell"}

// underWasmtool allows the test's own server, and no other host.
func underWasmtool(t *testing.T, module []byte, r run, server string) (o outcome) {
	web := must(httpgrant.New(httpgrant.Options{Hosts: []string{server}}))
	defer func() { _ = web.Close() }()
	spec := registry.ToolSpec{Module: module, Config: r.config, Stateful: r.stateful, Limits: registry.Limits{Timeout: time.Minute}}
	spec.Grants.Functions = []capability.Set{web.Functions()}
	if r.files != "" {
		spec.Grants.Files = []registry.Mount{{Path: folder(t), As: "/mnt", Write: r.files == "rw"}}
	}
	for name, prefix := range colours {
		spec.Grants.Functions = append(spec.Grants.Functions, capability.Host(name, func(_ context.Context, in map[string]string) (map[string]string, error) {
			return map[string]string{"text": prefix + in["text"]}, nil
		}))
	}
	reg := must(registry.New(registry.Options{Tools: map[string]registry.ToolSpec{"p": spec}, Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t)}))
	defer func() { _ = reg.Close() }()
	request := registry.Request{Uses: "tool.p." + r.export, With: must(json.Marshal(map[string]string{"rawInput": r.input}))}
	request.OnEvent = func(e registry.Event) {
		if e.Kind == runtime.EventLog && e.Level != "stderr" {
			o.logs = append(o.logs, e.Message)
		}
	}
	for range 1 + r.repeats {
		result, err := reg.Do(t.Context(), request)
		o.output = plainText(result.Output)
		if failure, failed := errors.AsType[*registry.Error](err); failed {
			_, status, _ := strings.Cut(failure.ToolCode, "_")
			o.failure = failure.Error()
			_ = json.Unmarshal([]byte(status), &o.status) // it stays 0 if the plugin gave none
		}
	}
	return o
}

// plainText undoes the wrapping of a result that is not a JSON object.
func plainText(output []byte) string {
	var wrapped struct {
		Text   *string
		Base64 []byte
	}
	switch {
	case json.Unmarshal(output, &wrapped) != nil || wrapped.Text == nil:
		return string(output)
	case wrapped.Base64 != nil:
		return string(wrapped.Base64)
	}
	return *wrapped.Text
}
