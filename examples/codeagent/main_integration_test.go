//go:build integration

package main

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/quickjstest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

func TestIntegrationBothWaysAgreeAndTheScriptSendsLess(t *testing.T) {
	t.Setenv("WASMTOOL_QUICKJS", quickjstest.Path(t))
	t.Setenv("WASMTOOL_CACHE", testenv.CacheDir(t))
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	ways := regexp.MustCompile(`: (.*) \(\d+ calls; (\d+) bytes`).FindAllStringSubmatch(out.String(), -1)
	if len(ways) != 2 {
		t.Fatalf("it printed %s", &out)
	}
	without, _ := strconv.Atoi(ways[0][2])
	with, _ := strconv.Atoi(ways[1][2])
	if readme, err := os.ReadFile("README.md"); err != nil || ways[0][1] != ways[1][1] || !strings.Contains(string(readme), ways[0][1]) || with*20 > without {
		t.Errorf("it printed %s%v", &out, err)
	}
}
