package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/internal/text"
)

// Language is a language that has an SDK.
type Language string

// The languages, as --lang names them.
const (
	Go             Language = "go"
	Rust           Language = "rust"
	C              Language = "c"
	AssemblyScript Language = "assemblyscript"
	TypeScript     Language = "typescript"
	JavaScript     Language = "javascript"
	Python         Language = "python"
)

// Languages lists the names of all languages.
var Languages = []string{string(Go), string(Rust), string(C), string(AssemblyScript), string(TypeScript), string(JavaScript), string(Python)}

// ParseLanguage reads a language's name, in any letter case.
func ParseLanguage(name string) (Language, error) {
	if lower := strings.ToLower(name); slices.Contains(Languages, lower) {
		return Language(lower), nil
	}
	return "", fmt.Errorf("the language %q is not one of %s%s", text.Clip(name, 40), strings.Join(Languages, ", "), suggest.Hint(name, Languages))
}

// Detect tells a project's language from the files at its top.
func Detect(dir string) (Language, error) {
	var found []string
	if language := scriptLanguage(dir); language != "" {
		found = append(found, string(language))
	}
	for language, marks := range map[Language]bool{
		Go:             exists(dir, "go.mod") || hasFileEnding(dir, ".go"),
		Rust:           exists(dir, "Cargo.toml"),
		AssemblyScript: exists(dir, "asconfig.json"),
		Python:         exists(dir, pythonSource),
	} {
		if marks {
			found = append(found, string(language))
		}
	}
	switch slices.Sort(found); {
	case len(found) == 1:
		return Language(found[0]), nil
	case len(found) > 1:
		return "", fmt.Errorf("%s holds projects in %s; choose one with --lang", dir, strings.Join(found, " and "))
	case hasFileEnding(dir, ".c") || hasFileEnding(filepath.Join(dir, "src"), ".c"): // the others may hold C too
		return C, nil
	}
	return "", fmt.Errorf("%s holds no project: it has no Cargo.toml, asconfig.json, tool.py, .go or .c file, and no package.json that depends on wasmtool-sdk; wasmtool new writes one", dir)
}

func hasFileEnding(dir, suffix string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !e.IsDir() && strings.HasSuffix(e.Name(), suffix) })
}

var notInName = regexp.MustCompile(`[^a-z0-9_]+`)

// ToolName makes of a folder's absolute path a name that suits a tool, a file, a
// Go module, a crate and an npm package.
func ToolName(dir string) string {
	const maxBytes = 48
	name := notInName.ReplaceAllString(strings.ToLower(filepath.Base(dir)), "-")
	name = strings.Trim(name[:min(len(name), maxBytes)], "-_")
	switch {
	case name == "":
		return "tool"
	case name[0] <= '9' || rule.ToolName(name) != nil:
		return "my-" + name
	}
	return name
}
