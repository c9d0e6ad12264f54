package runtime_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/runtime"
)

// withPayload returns payload.wat, whose operation "data" then answers with n.
func withPayload(t *testing.T, n int, functions ...string) []byte {
	return wasm.Payload{Functions: functions, Data: fmt.Appendf(nil, `{"output":{"n":%d}}`, n)}.AppendTo(testenv.Module(t, "payload"))
}

func TestModulesThatDifferInTheirPayloadsShareCode(t *testing.T) {
	engine, cache := &watched{Engine: testenv.Engine()}, t.TempDir()+"/cache"
	for _, dir := range []string{"", cache, cache} {
		r := newRuntime(t, runtime.Config{Engine: engine, CacheDir: dir})
		for _, functions := range [][]string{nil, {"kv.get"}} {
			n := int(engine.compiles.Load())*10 + len(functions)
			module := withPayload(t, n, functions...)
			tool := add(t, r, runtime.Spec{Module: module})
			wantN(t, tool, with("data", `{}`), int64(n))
			info, _ := tool.Load(t.Context(), nil)
			if info.SHA256 != fmt.Sprintf("%x", sha256.Sum256(module)) || info.Size != int64(len(module)) ||
				slices.Contains(info.Imports, "wasmtool_v1.kv.get") != (functions != nil) {
				t.Errorf("with %q: got %+v", functions, info)
			}
		}
	}
	if got := engine.compiles.Load(); got != 2 {
		t.Errorf("%d compiles; want one without the cache, and one that fills it", got)
	}
}

func TestAPinCoversThePayload(t *testing.T) {
	tool := newTool(t, runtime.Spec{Module: withPayload(t, 2), SHA256: fmt.Sprintf("%x", sha256.Sum256(withPayload(t, 1)))})
	_ = wantFailure(t, tool, with("data", `{}`), abi.InvalidModule, "not the pinned")
}

func TestAPayloadReachesOnlyWhatIsListedAndGranted(t *testing.T) {
	granted := probeFunction(func(context.Context, *capability.Call, []byte) ([]byte, error) { return []byte(`{"n":7}`), nil })
	call := with("call", `{}`)
	wantN(t, newTool(t, runtime.Spec{Module: withPayload(t, 0, "host.probe"), Functions: granted}), call, 7)
	_ = wantFailure(t, newTool(t, runtime.Spec{Module: withPayload(t, 0), Functions: granted}), call, abi.Trap, "lists 0 host functions")
	_ = wantFailure(t, newTool(t, runtime.Spec{Module: withPayload(t, 0, "host.probe")}), call, abi.Denied, "host.probe")
	_ = wantFailure(t, newTool(t, runtime.Spec{Module: withPayload(t, 0, "read")}), call, abi.InvalidModule, `lists "read"`)
}

func TestAPayloadOfALaterFormatIsRefused(t *testing.T) {
	module := bytes.Replace(withPayload(t, 0), []byte("wasmtool.payload\x01"), []byte("wasmtool.payload\x02"), 1)
	_ = wantFailure(t, newTool(t, runtime.Spec{Module: module}), with("data", `{}`), abi.InvalidModule, "upgrade wasmtool")
}
