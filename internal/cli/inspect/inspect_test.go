package inspect_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/cli/inspect"
	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

func inspectPath(t *testing.T, path string, limits registry.Limits) *inspect.Report {
	base, err := registry.New(registry.Options{Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = base.Close() }()
	limits.Timeout = time.Minute
	return inspect.File(t.Context(), base, path, limits)
}

// inspectEdited inspects a test module, saved under a name, with one text replaced.
func inspectEdited(t *testing.T, module, name, from, to string) *inspect.Report {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, bytes.Replace(testenv.Module(t, module), []byte(from), []byte(to), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	return inspectPath(t, path, registry.Limits{})
}

func reach(r *inspect.Report) string {
	var kinds []string
	for _, reach := range r.Reach {
		kinds = append(kinds, reach.Kind)
	}
	return strings.Join(kinds, " ")
}

func TestEachConvention(t *testing.T) {
	for _, c := range []struct {
		module, convention, operation, reach string
		fast                                 bool
	}{
		{"relay", "wasmtool", "catalog", "http fs host kv catalog env random", true},
		{"plugin", "extism", "echo", "http host kv config log", true},
		{"command", "wasi-command", "run", "streams", false},
	} {
		r := inspectPath(t, testenv.ModulePath(t, c.module), registry.Limits{})
		if r.Error != nil {
			t.Fatal(r.Error)
		}
		if r.Convention != c.convention || r.Operations[0].Name != c.operation || reach(r) != c.reach || r.Reset.Fast != c.fast ||
			r.SHA256 != fmt.Sprintf("%x", sha256.Sum256(testenv.Module(t, c.module))) || r.Memory.Snapshot != 64<<10 {
			t.Errorf("%s:\n%s", c.module, r.Text())
		}
	}
}

func TestASlowResetHasItsReason(t *testing.T) {
	if r := inspectEdited(t, "relay", "a.wasm", "seeds:0", "seeds:1"); r.Reset.Fast || !strings.Contains(r.Text(), "slow: it draws random bytes") {
		t.Error(r.Text())
	}
}

func TestTheSnippetIsAConfigForTheModule(t *testing.T) {
	commented := regexp.MustCompile(`(?m)^( +)# `)
	for _, name := range []string{"weather.wasm", "native.wasm", ".wasm", "-1 é #: {x}.wasm", "a\"\u2028    stateful: true\ufeff.wasm"} {
		for _, module := range []string{"relay", "plugin", "command"} {
			r := inspectEdited(t, module, name, "", "")
			for snippet, all := range map[string]bool{r.Config: false, commented.ReplaceAllString(r.Config, "$1"): true} {
				c, err := config.Parse(strings.NewReader(snippet), "")
				if err != nil || len(c.Tools) != 1 {
					t.Fatalf("%v\n%s", err, snippet)
				}
				for _, tool := range c.Tools {
					if tool.ModuleFile != r.File || tool.SHA256 != r.SHA256 || tool.Stateful ||
						(tool.Grants.Catalog != nil) != (module == "relay") || (tool.Grants.Files != nil) != (all && module == "relay") {
						t.Errorf("%+v from\n%s", tool, snippet)
					}
				}
			}
		}
	}
}

func TestALineBreakInAFileNameAddsNoKeyToTheSnippet(t *testing.T) {
	for _, lineBreak := range []string{"\n", "\u0085"} {
		snippet := inspectEdited(t, "relay", "a\""+lineBreak+"    stateful: true #.wasm", "", "").Config
		if _, err := config.Parse(strings.NewReader(snippet), ""); err == nil || !strings.Contains(err.Error(), "module: the path holds a control") {
			t.Errorf("%v\n%s", err, snippet)
		}
	}
}

func TestAModulesTextStaysVisibleText(t *testing.T) {
	page := inspectEdited(t, "relay", "a\x1b.wasm", "", "").Text()
	if strings.ContainsFunc(page, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) ||
		strings.Count(page, "\nsha256") != 1 || !strings.Contains(page, `sha256 0\U000e0041`) || strings.Contains(page, "\n    stateful") {
		t.Errorf("%q", page)
	}
}

func TestAModuleThatDoesNotLoadShowsWhatItCan(t *testing.T) {
	r := inspectEdited(t, "relay", "a.wasm", "kv.get", "kv.got")
	if r.Error == nil || !strings.Contains(r.Error.Message, `did you mean "kv.get"`) || r.Convention != "wasmtool" ||
		!slices.Equal(r.Reach[0].Functions, []string{"wasmtool_v1.kv.got"}) || r.Memory.Maximum != 256<<10 || r.Config != "" {
		t.Error(r.Error, r.Text())
	}
	r = inspectEdited(t, "relay", "a.wasm", `"integer"`, `"whatnot"`)
	if r.Error == nil || !strings.Contains(r.Error.Message, "input schema") || len(r.Operations) != 3 {
		t.Error(r.Error, r.Text())
	}
	r = inspectEdited(t, "relay", "a.wasm", "\x00asm", "junk")
	if r.Error == nil || r.SHA256 == "" || r.Reach != nil || strings.Contains(r.Text(), "nothing") {
		t.Error(r.Error, r.Text())
	}
	relay := testenv.ModulePath(t, "relay")
	for code, r := range map[abi.Code]*inspect.Report{
		abi.TooLarge:      inspectPath(t, relay, registry.Limits{Module: 100}),
		abi.OutOfMemory:   inspectPath(t, relay, registry.Limits{Memory: 100}),
		abi.InvalidModule: inspectPath(t, t.TempDir(), registry.Limits{}),
	} {
		if r.Error == nil || r.Error.Code != code {
			t.Errorf("%v; want %s", r.Error, code)
		}
	}
}
