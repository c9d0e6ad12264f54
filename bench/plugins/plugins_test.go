package plugins_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

// run is one or more calls of an export in one plugin.
type run struct {
	plugin, export, input string
	config                map[string]string
	files                 string // "ro" or "rw" mounts a folder at /mnt
	repeats               int
	stateful              bool
	// shows is a part of the result here, so that no two failures agree by chance.
	shows string
	// differs marks a result that docs/guides/existing-modules.md must explain.
	differs bool
}

func runs(server string) []run {
	path := map[string]string{"path": "/mnt/test.txt"}
	return []run{
		{plugin: "alloc", export: "run_test"},
		{plugin: "config", export: "run_test", config: map[string]string{"thing": "kettle"}, shows: "kettle"},
		{plugin: "config", export: "run_test", shows: "unset"},
		{plugin: "count_vowels", export: "count_vowels", input: strings.Repeat("sandboxed ", 9000), shows: `"count":27000`},
		{plugin: "count_vowels", export: "count_vowels", input: "yes", config: map[string]string{"vowels": "ye"}, shows: `"count":2`},
		{plugin: "count_vowels", export: "count_vowels", input: "tea", repeats: 2, stateful: true, shows: `"total":6`},
		{plugin: "count_vowels", export: "count_vowels", input: "tea", repeats: 2, shows: `"total":2`, differs: true},
		{plugin: "count_vowels_std", export: "_start", input: "tea", shows: `"count"`},
		{plugin: "exit", export: "_start", config: map[string]string{"code": "0"}},
		{plugin: "exit", export: "_start", config: map[string]string{"code": "500"}, shows: "status 500"},
		{plugin: "fail", export: "run_test", shows: "Some error message"},
		{plugin: "fs", export: "run_test", files: "rw", shows: "a line of ours"},
		{plugin: "fs_std", export: "run_test", files: "rw", shows: "a line of ours"},
		{plugin: "hello", export: "run_test", shows: "Hello"},
		{plugin: "hello_haskell", export: "testing", input: "Ada", config: map[string]string{"greeting": "Hei"}, shows: "Hei, Ada"},
		{plugin: "host", export: "run_test", shows: `"mult" from extism:host/user`, differs: true},
		{plugin: "host_memory", export: "run_test", shows: `"host.to_upper"`, differs: true},
		{plugin: "host_multiple", export: "say_green", input: "Ada", shows: "green "},
		{plugin: "host_multiple", export: "say_purple", input: "Ada", shows: "purple "},
		{plugin: "http", export: "run_test", shows: "denied"}, // its URL is fixed, and neither runtime is allowed it
		{plugin: "http_headers", export: "http_get", input: `{"url":"` + server + `","method":"put","headers":{"X-Ask":"tea"}}`, shows: "PUT tea"},
		{plugin: "http_headers", export: "http_get", input: `{"url":"` + server + `/twice"}`, shows: "a, b", differs: true},
		{plugin: "input_offset", export: "input_offset_length", input: "12345", shows: "\x05"},
		{plugin: "lib", export: "capitalize", shows: "unknown_operation", differs: true},
		{plugin: "log", export: "run_test", shows: "error log"},
		{plugin: "main", export: "run_test", shows: `"lib.capitalize"`, differs: true},
		{plugin: "nested.c.instr", export: "_start", shows: "dylibso_observe", differs: true},
		{plugin: "noop", export: "run_test", shows: "unknown_operation", differs: true},
		{plugin: "println", export: "run_test", input: "Ada", shows: "Ada"},
		{plugin: "read_write", export: "try_read", config: path, files: "ro", shows: "a line of ours"},
		{plugin: "read_write", export: "try_write", input: "new", config: path, files: "rw"},
		{plugin: "read_write", export: "try_write", input: "new", config: path, files: "ro", shows: "Failed to write"},
		{plugin: "replace", export: "run_test", input: "a > b < c", shows: "c"},
		{plugin: "sleep", export: "run_test", config: map[string]string{"duration": "0"}, shows: "slept"},
		{plugin: "std_command", export: "_start", input: "Ada", shows: "Ada"},
		{plugin: "var", export: "run_test", repeats: 1, stateful: true, shows: "a: 0"},
	}
}

func TestReadyPluginsAgreeWithExtism(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["X-Answer"], w.Header()["Date"] = []string{r.Method + " " + r.Header.Get("X-Ask")}, nil
		if r.URL.Path == "/twice" {
			w.Header()["X-Answer"] = []string{"a", "b"}
		}
	}))
	t.Cleanup(server.Close)
	sdk := must(exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/extism/go-sdk").Output())
	dir := filepath.Join(strings.TrimSpace(string(sdk)), "wasm")
	manual := string(must(os.ReadFile(filepath.Join(testenv.Root(), "docs", "guides", "existing-modules.md"))))

	all := runs(server.URL)
	for _, file := range must(os.ReadDir(dir)) {
		if !slices.ContainsFunc(all, func(r run) bool { return r.plugin+".wasm" == file.Name() }) {
			t.Errorf("nothing runs %s", file.Name())
		}
	}
	for _, r := range all {
		t.Run(r.plugin+"/"+r.export, func(t *testing.T) {
			module := must(os.ReadFile(filepath.Join(dir, r.plugin+".wasm")))
			theirs, ours := underExtism(t, module, r), underWasmtool(t, module, r, server.URL)
			theirs.output, ours.output = sortedKeys(theirs.output), sortedKeys(ours.output)
			if seen := ours.output + ours.failure + strings.Join(ours.logs, "\n"); !strings.Contains(seen, r.shows) || (r.shows == "" && ours.failure != "") {
				t.Errorf("got %+v; want %q in it", ours, r.shows)
			}
			switch {
			case r.differs && !strings.Contains(manual, "`"+r.plugin+".wasm`"):
				t.Error("docs/guides/existing-modules.md does not explain the difference")
			case !r.differs && !agree(theirs, ours):
				t.Errorf("Extism:   %#v\nwasmtool: %#v", theirs, ours)
			case r.differs && theirs.failure == "" && agree(theirs, ours):
				t.Error("there is no difference any more")
			}
		})
	}
}

// sortedKeys puts a JSON object's keys in order, since HTTP headers have none.
func sortedKeys(output string) string {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(output), &object) != nil {
		return output
	}
	return string(must(json.Marshal(object)))
}

// agree lets each runtime word a failure of its own making.
func agree(theirs, ours outcome) bool {
	refused := strings.HasPrefix(ours.failure, "denied") && strings.Contains(theirs.failure, "is not allowed")
	return theirs.output == ours.output && slices.Equal(theirs.logs, ours.logs) &&
		(refused || theirs.status == ours.status && (theirs.failure == "") == (ours.failure == ""))
}
