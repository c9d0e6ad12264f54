package main

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/wasmtool/wasmtool/internal/testing/componentgen"
	"github.com/wasmtool/wasmtool/internal/testing/ocitest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

// writeRemoteModules gives a script the modules that it pushes: two editions of one
// tool, one that imports the key-value store, one whose description never repeats,
// a command, and two components, of which only the first describes itself.
func writeRemoteModules(t *testing.T, dir string) {
	edition := testenv.Module(t, "edition")
	for name, module := range map[string][]byte{
		"first": edition, "second": bytes.ReplaceAll(edition, []byte("ed-0"), []byte("ed-2")),
		"keeper": testenv.Module(t, "keeper"), "fickle": testenv.Module(t, "fickle"),
		"component": componentgen.IronClawEcho("{}"), "functions": smallComponent(), "command": testenv.Module(t, "command"),
	} {
		must(0, os.WriteFile(filepath.Join(dir, name+".wasm"), module, 0o600))
	}
}

// TestRemoteScripts gives each script a registry at $REPO, and an empty cache.
func TestRemoteScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/remote",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "resave": resave,
			// requests prints how many the registry has had since it was last asked.
			"requests": func(ts *testscript.TestScript, _ bool, _ []string) {
				fmt.Fprintln(ts.Stdout(), ts.Value("registry").(*ocitest.Registry).Requests.Swap(0))
			},
			// rename-operations makes a lock disagree with what each of its tools says.
			"rename-operations": func(ts *testscript.TestScript, _ bool, args []string) {
				lock := strings.ReplaceAll(ts.ReadFile(args[0]), `"name": "`, `"name": "old_`)
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(lock), 0o600))
			},
			"stop-registry": func(ts *testscript.TestScript, _ bool, _ []string) { ts.Value("server").(*httptest.Server).Close() },
		},
		Setup: func(env *testscript.Env) error {
			registry := new(ocitest.Registry)
			server := httptest.NewServer(registry)
			env.Defer(server.Close)
			env.Values["registry"], env.Values["server"] = registry, server
			env.Vars = append(env.Vars, "WASMTOOL_CACHE="+filepath.Join(env.WorkDir, "cache"), "WASMTOOL_CONFIG=wasmtool.yaml",
				"GORACE=atexit_sleep_ms=0", "REPO=oci://"+server.Listener.Addr().String()+"/acme/tool")
			writeRemoteModules(t, env.WorkDir)
			return nil
		},
	})
}
