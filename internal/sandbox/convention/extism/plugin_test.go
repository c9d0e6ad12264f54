package extism_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/capability/kv"
	"github.com/wasmtool/wasmtool/registry"
)

func TestOperationsAreTheExportsThatCanBeCalled(t *testing.T) {
	info, err := load(t, registry.ToolSpec{}).Describe(t.Context(), "p")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, operation := range info.Operations {
		if names = append(names, operation.Name); !strings.Contains(string(operation.InputSchema), "rawInput") {
			t.Errorf("the schema of %s is %s", operation.Name, operation.InputSchema)
		}
	}
	const want = "echo bumpEarly fresh fail status exit config swap shout log fetch rules churn hoard hoardVariables load overrun"
	if got := strings.Join(names, " "); got != want {
		t.Errorf("operations: %s", got)
	}
}

func TestInputAndOutput(t *testing.T) {
	p := load(t, registry.ToolSpec{})
	for _, input := range []string{"", "a", "12345678", "héllo, wörld", "[1]", strings.Repeat("0123456789", 10_001)} {
		p.says("echo", input, input)
	}
	if got, err := p.do("echo", `{"n":9007199254740993}`); got != `{"n":9007199254740993}` {
		t.Error(got, err)
	}
	p.says("rules", "x", "")
}

func TestFailures(t *testing.T) {
	p := load(t, registry.ToolSpec{})
	p.says("status", "0", "")
	p.says("exit", "0", "0")
	p.fails("fail", "no luck", abi.ToolError, "no luck")
	p.fails("exit", "3", abi.ToolError, "status 3")
	p.fails("fail", strings.Repeat("é", 10_000), abi.ToolError, "éé…")
	_, err := p.do("status", `{"rawInput":"4294967295"}`)
	if failure, _ := errors.AsType[*abi.Error](err); failure == nil || failure.ToolCode != "return_-1" {
		t.Errorf("%#v", err)
	}
}

func TestArenaIsResetToItsStateAfterStartUp(t *testing.T) {
	for _, stateful := range []bool{false, true} {
		p := load(t, registry.ToolSpec{Stateful: stateful})
		var fuel []int64
		for range 3 {
			p.says("bumpEarly", "", "f")
			fuel = append(fuel, p.last.Meta.Fuel)
			p.says("echo", strings.Repeat("secret", 20_000), strings.Repeat("secret", 20_000))
			p.says("fresh", "200000", strings.Repeat("\x00", 200_000))
		}
		if len(slices.Compact(fuel)) != 1 {
			t.Errorf("the same call took the fuel %v", fuel)
		}
	}
}

func TestArenaIsUnderTheLimits(t *testing.T) {
	p := load(t, registry.ToolSpec{Limits: registry.Limits{Memory: 2 << 20, Output: 1 << 20, Message: 200_000}})
	for _, size := range []string{"1", "100000", "3000000", "18446744073709551615"} {
		p.fails("hoard", size, abi.OutOfMemory, "memory limit is 2 MiB")
	}
	p.fails("hoardVariables", "", abi.OutOfMemory, "memory limit")
	p.fails("echo", strings.Repeat("x", 2<<20), abi.OutOfMemory, "memory limit")
	p.fails("fresh", "1500000", abi.TooLarge, "the limit is 1 MiB")
	p.fails("config", strings.Repeat("x", 200_001), abi.TooLarge, "message limit")
	for _, address := range []string{"0", "1000", "18446744073709551612"} {
		p.fails("load", address, abi.Trap, "outside all that it has allocated")
	}
	p.fails("overrun", "1000", abi.Trap, "outside")
	p.fails("overrun", "18446744073709551615", abi.Trap, "outside")
	p.says("churn", "1000", "") // 100 MB in all, of which each block is freed

	p = load(t, registry.ToolSpec{Limits: registry.Limits{Fuel: 100_000}})
	p.fails("hoard", "100000000", abi.OutOfFuel, "")
}

func TestConfigFallsBackOnGrantedVariables(t *testing.T) {
	t.Setenv("UNGRANTED", "x")
	p := load(t, registry.ToolSpec{
		Config: map[string]string{"a": "config"}, Grants: registry.Grants{Env: map[string]string{"a": "env", "v": "env"}},
	})
	p.says("config", "a", "config")
	p.says("config", "v", "env")
	p.says("config", "UNGRANTED", "")
	p.says("swap", "", "") // start-up did not see v
}

func TestVariablesLastOneCallUnlessTheHostSaysOtherwise(t *testing.T) {
	config := map[string]string{"v": "first"}
	p := load(t, registry.ToolSpec{Config: config})
	p.says("swap", "second", "first")
	p.says("swap", "third", "first")

	p = load(t, registry.ToolSpec{Config: config, Stateful: true})
	p.says("swap", "second", "first")
	p.says("swap", "", "second")
	p.says("swap", "third", "")
	p.fails("fail", "x", abi.ToolError, "x")
	p.says("swap", "", "first")

	store := kv.Open(filepath.Join(t.TempDir(), "kv.db"))
	t.Cleanup(func() { _ = store.Close() })
	stored := registry.ToolSpec{Grants: registry.Grants{Functions: []capability.Set{store.Functions(kv.Options{Quota: 1000})}}}
	load(t, stored).says("swap", "kept", "")
	p = load(t, stored)
	p.fails("swap", strings.Repeat("x", 2000), abi.TooLarge, "quota")
	p.says("swap", "", "kept")
	p.says("swap", "", "")
}

func TestHTTPGoesThroughTheGrant(t *testing.T) {
	const head = `{"url":"https://api.example.com/a","method":"post","headers":{"A":"b"},"bodyBase64":"smuggled"}`
	load(t, registry.ToolSpec{}).fails("fetch", head, abi.Denied, "--allow http=")

	var request string
	reply := `{"status":200,"headers":{"X-One":"1","x-many":["a","b"]},"body":"héllo"}`
	grants := answering("http.request", &request, &reply)
	p := load(t, registry.ToolSpec{Grants: grants, Config: map[string]string{"b": "text"}})
	p.says("fetch", head, "héllo")
	if request != `{"url":"https://api.example.com/a","method":"POST","headers":{"A":"b"},"body":"text"}` ||
		!slices.Equal(p.logs, []string{`info {"x-one":"1","x-many":"a,b"}`}) {
		t.Error(request, p.logs)
	}
	p.fails("fetch", "nonsense", abi.Trap, "JSON object")
	reply = `{"status":404}`
	p.fails("fetch", head, abi.ToolError, "status 204")

	reply = `{"status":200,"bodyBase64":"/wA="}`
	p = load(t, registry.ToolSpec{Grants: grants, Config: map[string]string{"b": "\xff"}})
	got, err := p.do("fetch", `{"url":"u","method":null}`)
	if request != `{"url":"u","bodyBase64":"/w=="}` || !strings.HasSuffix(got, `"base64":"/wA="}`) {
		t.Error(request, got, err)
	}
}

func TestLogs(t *testing.T) {
	p := load(t, registry.ToolSpec{Limits: registry.Limits{Message: 1000}})
	if p.says("log", "hi", ""); !slices.Equal(p.logs, []string{"debug hi", "debug hi", "info hi", "warn hi", "error hi"}) {
		t.Error(p.logs)
	}
	p.says("log", strings.Repeat("\x01", 5000), "") // a long line is cut, and fails nothing
}

func TestOtherImportsAreTheEmbeddersFunctions(t *testing.T) {
	load(t, registry.ToolSpec{}).fails("shout", "hi", abi.Denied, "host.shout")
	request, reply := "", `{"text":"HI"}`
	p := load(t, registry.ToolSpec{Grants: answering("host.shout", &request, &reply)})
	if p.says("shout", "hi", "HI"); request != `{"text":"hi"}` {
		t.Error(request)
	}
	reply = `{"text":"HI","loud":true}`
	if got, err := p.do("shout", `{"a":1}`); got != reply || request != `{"a":1}` {
		t.Error(request, got, err)
	}
}
