package projecttest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/guests"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

const modulePath = "github.com/wasmtool/wasmtool"

// leaves stands for every package directly under internal that is not one of its
// groups: JSON, YAML, schemas, text and the like.
const leaves = "internal/<leaf>"

var groups = []string{"internal/cli", "internal/sandbox", "internal/testing"}

// mayImport lists what each folder, with those below it, may import from the
// project beside its own subfolders. The longest match decides, and a name
// ending in a slash stands for that folder and all below it. The rows follow the
// map in docs/contributing.md, from the top down.
var mayImport = map[string][]string{
	"cmd":          {"internal/cli/", "config/", "internal/config/", "adapter/", "tracing", "registry", "runtime/", "internal/sandbox/cache", "internal/sandbox/engine/wazero", "catalog/", "capability/", "state/", leaves, "abi"},
	"internal/cli": {".", "internal/cli/", "internal/config/", "registry", "runtime", "internal/sandbox/", "capability", "catalog", leaves, "abi"},

	"config":          {"internal/config/", "registry", "catalog", "capability/", leaves, "abi"},
	"internal/config": {"internal/config/", "codemode", "registry", "internal/sandbox/quickjs", "internal/sandbox/cache", "catalog", "capability/", leaves, "abi"},

	"adapter":              {"registry", "capability", leaves, "abi"},
	"adapter/eino":         {"adapter/functions"},
	"adapter/eino/example": {"adapter/", "catalog", "registry"},

	"state": {"registry", "capability/", "internal/kvstore/", leaves, "abi"},

	"tracing":  {"registry", "runtime", "capability", leaves, "abi"},
	"codemode": {"internal/sandbox/quickjs"},
	"registry": {"runtime", "internal/sandbox/cache", "catalog", "capability", "guests", leaves, "abi"},

	"runtime":          {"internal/sandbox/", "capability", leaves, "abi"},
	"runtime/wasmtime": {"internal/sandbox/engine"},

	"internal/sandbox/convention": {"internal/sandbox/convention/", "internal/sandbox/wasi", "internal/sandbox/wasm", "internal/sandbox/wit", leaves, "abi"},
	"internal/sandbox/engine":     {"internal/sandbox/engine", "internal/sandbox/memory", "internal/sandbox/wasm"},
	"internal/sandbox/quickjs":    {"internal/sandbox/wasm"},
	"internal/sandbox/linker":     {"internal/sandbox/wasm", "internal/sandbox/wit"},
	"internal/sandbox/wasi":       {leaves, "abi"},
	"internal/sandbox/cache":      {},
	"internal/sandbox/memory":     {},
	"internal/sandbox/wasm":       {},
	"internal/sandbox/wit":        {},

	"catalog":        {"catalog", "capability", leaves, "abi"},
	"capability":     {"capability", leaves, "abi"},
	"capability/kv":  {"capability", "internal/kvstore/", "abi"},
	"guests":         {},
	"guests/catalog": {"sdk/go", "sdk/go/catalog", "abi"},
	"guests/native":  {"sdk/go", "abi"},

	"internal/kvstore": {"internal/kvstore/", "capability", leaves, "abi"},

	"sdk": {"sdk/", "abi"},

	leaves: {leaves, "abi"},
	"abi":  {},
	".":    {},

	// These stand beside the product: nothing above may import them.
	"internal/testing":   {"internal/testing/", "internal/sandbox/", "runtime/", "catalog"},
	"bench":              {"bench/", "internal/testing/", "adapter/", "codemode", "config", "internal/config/interpreter", "registry", "runtime/", "catalog/", "capability/", "sdk/", "abi"},
	"examples":           {"sdk/", "abi"},
	"examples/codeagent": {"adapter/functions", "config", "registry", "catalog"},
	"examples/internal":  {"internal/testing/", "config", "registry"},
}

// ruleFor returns the row of mayImport that a folder falls under, or "".
func ruleFor(folder string) (rule string) {
	for candidate := range mayImport {
		if within(folder, candidate) && len(candidate) > len(rule) {
			rule = candidate
		}
	}
	grouped := slices.ContainsFunc(groups, func(group string) bool { return within(folder, group) })
	if rule == "" && within(folder, "internal") && !grouped {
		return leaves
	}
	return rule
}

func allows(rule, target string) bool {
	return slices.ContainsFunc(mayImport[rule], func(name string) bool {
		tree, isTree := strings.CutSuffix(name, "/")
		return target == name || (isTree && within(target, tree)) || (name == leaves && ruleFor(target) == leaves)
	})
}

// filesEnding lists the repository's own files whose names end so.
func filesEnding(t *testing.T, suffix string) (paths []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(testenv.Root()), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "testdata", "node_modules", "target"}, entry.Name()):
			return fs.SkipDir
		case strings.HasSuffix(path, suffix):
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// sources parses every file that is not a test, whatever its build tags, by folder.
func sources(t *testing.T) map[string][]*ast.File {
	t.Helper()
	files := map[string][]*ast.File{}
	for _, path := range filesEnding(t, ".go") {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, read(t, path), parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		folder := filepath.ToSlash(filepath.Dir(path))
		files[folder] = append(files[folder], file)
	}
	return files
}

func importsOf(files []*ast.File) (paths []string) {
	for _, file := range files {
		for _, spec := range file.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func inProject(path string) (folder string, ok bool) {
	if path == modulePath {
		return ".", true
	}
	return strings.CutPrefix(path, modulePath+"/")
}

func isStandard(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return !strings.Contains(first, ".") && path != "C"
}

func TestImportsRunOneWay(t *testing.T) {
	for folder, files := range sources(t) {
		rule := ruleFor(folder)
		if rule == "" {
			t.Errorf("%s has no place in the import graph", folder)
		}
		for _, path := range importsOf(files) {
			target, ours := inProject(path)
			switch {
			case ours && !allows(rule, target) && !strings.HasPrefix(target, folder+"/"):
				t.Errorf("%s may not import %s", folder, target)
			case folder == "abi" && !isStandard(path):
				t.Errorf("abi may import only the standard library, not %s", path)
			case (path == "C" || strings.Contains(path, "wasmtime-go")) && folder != "runtime/wasmtime":
				t.Errorf("%s imports %s, which only runtime/wasmtime may", folder, path)
			}
		}
	}
}

// The Eino adapter is a module of its own, which a user may pair with another
// version of ours, so even its tests may rely only on the public API.
func TestTheEinoModuleImportsNothingInternal(t *testing.T) {
	paths := slices.DeleteFunc(filesEnding(t, ".go"), func(path string) bool { return !within(path, "adapter/eino") })
	if len(paths) == 0 {
		t.Fatal("the module has moved")
	}
	for _, path := range paths {
		if strings.Contains(read(t, path), `"`+modulePath+"/internal/") {
			t.Errorf("%s imports an internal package", path)
		}
	}
}

// Build tags do not keep a dependency out of an embedder's go.mod, so this
// follows the imports of every file.
func TestAnEmbedderGetsFewDependencies(t *testing.T) {
	allowed := []string{"github.com/tetratelabs/wazero", "github.com/cespare/xxhash/v2", "github.com/pelletier/go-toml/v2", "golang.org/x/sys", "golang.org/x/text"}
	wantDependencies(t, "registry", allowed)
	// Package config adds the YAML parser, and what the kv and http grants need.
	wantDependencies(t, "config", append(allowed, "go.yaml.in/yaml/v3", "go.etcd.io/bbolt", "github.com/gofrs/flock", "golang.org/x/net", "golang.org/x/oauth2"))
}

// wantDependencies fails if a package reaches a module that is not allowed.
func wantDependencies(t *testing.T, root string, allowed []string) {
	t.Helper()
	all, reached := sources(t), []string{root}
	for n := 0; n < len(reached); n++ {
		for _, path := range importsOf(all[reached[n]]) {
			if folder, ours := inProject(path); ours && !slices.Contains(reached, folder) {
				reached = append(reached, folder)
			} else if !ours && !isStandard(path) && !slices.ContainsFunc(allowed, func(module string) bool { return within(path, module) }) {
				t.Errorf("%s reaches %s through %s", root, path, reached[n])
			}
		}
	}
	if !slices.Contains(reached, "internal/sandbox/engine/wazero") {
		t.Errorf("the walk stopped short: %q", reached)
	}
}

func TestTheCatalogHasNoWayToWrite(t *testing.T) {
	// The leaves that it imports count as its own code.
	all, folders := sources(t), []string{"catalog"}
	var files []*ast.File
	for n := 0; n < len(folders); n++ {
		files = append(files, all[folders[n]]...)
		for _, path := range importsOf(all[folders[n]]) {
			if folder, ours := inProject(path); ours && ruleFor(folder) == leaves && !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	inert := strings.Fields(`bufio bytes cmp context crypto/sha256 encoding/base64 encoding/binary encoding/hex encoding/json errors fmt hash/maphash io io/fs iter maps math math/big math/bits
		regexp slices sort strconv strings sync time unicode unicode/utf16 unicode/utf8 golang.org/x/text/encoding/unicode`)
	for _, path := range importsOf(files) {
		if _, ours := inProject(path); !ours && path != "os" && !slices.Contains(inert, path) {
			t.Errorf("catalog imports %s, which is not known to be unable to write", path)
		}
	}
	for _, file := range files {
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.ImportSpec:
				if node.Name != nil && node.Path.Value == `"os"` {
					t.Error("catalog imports os under another name")
				}
			case *ast.SelectorExpr:
				from, _ := node.X.(*ast.Ident)
				if name := node.Sel.Name; name == "Chmod" || name == "Chown" || (from != nil && from.Name == "os" && name != "Open" && name != "File") {
					t.Errorf("catalog uses %s; of package os it may only open a file for reading", name)
				}
			}
			return true
		})
	}

	wantNames(t, "the catalog's host functions", slices.Collect(maps.Keys(catalog.Functions(nil, catalog.Scope{}))), catalogReads...)
	wantNames(t, "the methods of Reader", methods(reflect.TypeFor[catalog.Reader]()), "Get", "Search", "Services")
	wantNames(t, "the methods of Index", methods(reflect.TypeFor[*catalog.Index]()), "Get", "Len", "Search", "Services")
}

var catalogReads = []string{"catalog.get", "catalog.list_services", "catalog.match", "catalog.search", "catalog.services"}

func TestTheBuiltInsImportOnlyCatalogReadsAndLogging(t *testing.T) {
	for name, test := range map[string]struct {
		binary []byte
		want   []string
	}{"catalog": {guests.Catalog(), catalogReads}, "native": {guests.Native(), nil}} {
		module, err := wasm.Parse(test.binary)
		if err != nil {
			t.Fatal(err)
		}
		var capabilities []string
		for _, imported := range module.Imports {
			if imported.Module != "wasi_snapshot_preview1" && !slices.Contains([]string{"read", "respond", "log.write"}, imported.Name) {
				capabilities = append(capabilities, imported.Name)
			}
		}
		wantNames(t, "the capabilities of "+name, capabilities, test.want...)
	}
}

func methods(of reflect.Type) (names []string) {
	for method := range of.Methods() {
		names = append(names, method.Name)
	}
	return names
}

func wantNames(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("%s are %q, want %q", what, got, want)
	}
}
