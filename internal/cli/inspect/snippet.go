package inspect

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmtool/wasmtool/internal/modulefile"
	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/extism"
	"github.com/wasmtool/wasmtool/runtime"
)

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// toolName makes a name that a config accepts from that of the module's file,
// or of a manifest's directory.
func toolName(path string) string {
	if modulefile.IsManifest(path) {
		path, _ = filepath.Abs(filepath.Dir(path))
	}
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if name = strings.Trim(notInName.ReplaceAllString(name, "_"), "_-"); rule.ToolName(name) != nil {
		return "mytool"
	}
	return name
}

// snippet writes a config for the module, in which no word is the module's own but
// the hosts and headers of a manifest.
// Grants that a language's library imports whether or not the tool uses them,
// and those that only it knows the need of, are left as comments.
func (r *Report) snippet(name string, memory int64) string {
	reaches := func(kind string) bool {
		return slices.ContainsFunc(r.Reach, func(reach Reach) bool { return reach.Kind == kind })
	}
	plugin := r.Convention == extism.Kind.Name
	lines := []string{"module: " + strconv.Quote(r.File), "sha256: " + r.SHA256}
	var grants []string
	http := "http: {hosts: [api.example.com]}  # put in the hosts that it should call"
	if r.manifest != nil {
		http = cmp.Or(suggestedHTTP(r.manifest, name), http)
	}
	limits := r.neededLimits(memory)
	for _, row := range []struct {
		applies bool
		to      *[]string
		line    string
	}{
		{limits != "", &lines, "limits: {" + limits + "}"},
		{r.command && reaches("args"), &lines, "# args: [--flag, value]"},
		{reaches("config"), &lines, "# config: {key: value}"},
		{reaches("http"), &grants, http},
		{reaches("catalog"), &grants, "catalog: true  # or a part: {services: [orders]}"},
		{reaches("tools"), &grants, "# tools: [catalog, notes.get]  # put in the tools and operations that it should call"},
		{reaches("kv") && !plugin, &grants, "kv: {quota: 16MiB}"},
		{reaches("kv") && plugin, &grants, "# kv: {quota: 16MiB}  # keeps its variables from call to call"},
		{reaches("fs"), &grants, "# fs: [{path: data, as: /data, write: false}]"},
		{r.command && reaches("fs"), &grants, "# tmp: true"},
		{reaches("env"), &grants, "# env: {NAME: value}"},
	} {
		if row.applies {
			*row.to = append(*row.to, row.line)
		}
	}
	if len(grants) > 0 {
		lines = append(lines, "grants:\n      "+strings.Join(grants, "\n      "))
	}
	return "tools:\n  " + name + ":\n    " + strings.Join(lines, "\n    ") + "\n"
}

// neededLimits lists the limits that the module needs raised from their defaults.
func (r *Report) neededLimits(memory int64) string {
	const mebibyte = 1 << 20
	var limits []string
	defaults := runtime.Limits{}.WithDefaults()
	if memory != defaults.Memory {
		limits = append(limits, fmt.Sprintf("memory: %d", memory))
	}
	if r.Size > defaults.Module {
		limits = append(limits, fmt.Sprintf("module: %dMiB", (r.Size+mebibyte-1)/mebibyte))
	}
	return strings.Join(limits, ", ")
}
