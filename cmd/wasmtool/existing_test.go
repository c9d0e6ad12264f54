package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

// TestModuleScripts runs the commands that take a module of any convention.
func TestModuleScripts(t *testing.T) {
	variables := append(environment(t), "PATH="+filepath.Dir(commandPath()),
		"MODULES="+filepath.Dir(testenv.ModulePath(t, "plugin")), "GOFMT="+testenv.GoBuild(t, os.TempDir(), "cmd/gofmt"))
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/modules",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "resave": resave},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, variables...)
			return os.WriteFile(filepath.Join(env.WorkDir, "component.wasm"), smallComponent(), 0o600)
		},
	})
}
