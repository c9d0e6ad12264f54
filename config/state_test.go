package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/config"
)

func TestStateThatCannotBeOpenedIsNotReplacedByAFile(t *testing.T) {
	for settings, want := range map[string]string{
		"state: postgres://me:hunter2@127.0.0.1/db":                "set config.Options.DatabaseState",
		"state: mysql://me:hunter2@127.0.0.1/db":                   "line 1",
		"tools: {t: {module: t.wasm, grants: {kv: {per: calle}}}}": `did you mean "caller"`,
	} {
		path := filepath.Join(t.TempDir(), "wasmtool.yaml")
		if err := os.WriteFile(path, []byte(settings), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := config.Open(t.Context(), path, config.Options{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v; want %s", settings, err, want)
		}
	}
}
