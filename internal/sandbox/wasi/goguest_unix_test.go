//go:build unix

package wasi_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/internal/testing/filetree"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/runtime"
)

func TestGoGuest(t *testing.T) {
	checkGuest(t, testenv.GoGuest(t, "internal/sandbox/wasi/testdata/goguest"), `{}`)
}

// checkGuest calls a guest's "check" twice, the second time after a reset, and
// then looks at the host's side of what it did.
func checkGuest(t *testing.T, module, want string) {
	entries := []string{
		"secret=secret", "data/a.txt=alpha", "data/sub/b.txt=beta", "data/sub/deep/c.txt=gamma", "data/empty/", "data/link->sub/b.txt",
		"conf/one=1", "conf/json={}", "conf/sibling=secret", "out/escape->../secret", "out/up->..",
	}
	for i := range 300 {
		entries = append(entries, fmt.Sprintf("many/a-name-long-enough-to-need-several-reads-%d", i))
	}
	top := filetree.Make(t, entries...)
	before := filetree.Picture(t, top, "out")
	tool := addTool(t, module, top)

	var refusals []string
	request := runtime.Request{Operation: "check", With: []byte(`{}`), OnEvent: func(event runtime.Event) {
		if event.Kind == runtime.EventRefusal {
			refusals = append(refusals, event.Message)
		}
	}}
	for range 2 {
		result, err := tool.Call(t.Context(), request)
		if err != nil || string(result.Output) != want {
			t.Fatalf("got %s, %v; want %s", result.Output, err, want)
		}
	}
	if got := filetree.Content(t, top, "out/kept.txt"); got != "Jello!" {
		t.Errorf("the guest wrote %q", got)
	}
	if filetree.Picture(t, top, "out") != before {
		t.Error("something changed outside the writable folder")
	}
	mention := func(words string) bool {
		return slices.ContainsFunc(refusals, func(message string) bool { return strings.Contains(message, words) })
	}
	if !mention("--allow fs=PATH:/data:rw") || mention(top) {
		t.Errorf("refusals should name the grant and no host path: %q", refusals)
	}
}

func addTool(t *testing.T, module, top string) *runtime.Tool {
	host, err := runtime.New(runtime.Config{Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = host.Close() })
	tool, err := host.Add(runtime.Spec{
		Name: "files", ModuleFile: module, Env: map[string]string{"UNITS": "metric"},
		Limits: runtime.Limits{Timeout: time.Minute},
		Mounts: []runtime.Mount{
			{Path: top + "/data", As: "/data"},
			{Path: top + "/out", As: "/out", Write: true},
			{Path: top + "/many", As: "/many"},
			{Path: top + "/conf/one", As: "/etc/one.conf"},
			{Path: top + "/conf/json", As: "/data.json"},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return tool
}
