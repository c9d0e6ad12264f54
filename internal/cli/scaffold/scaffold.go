// Package scaffold writes a new tool's project, with a copy of the SDK in it, and
// keeps that copy up to date.
//
// A project builds without a download of the SDK because it carries one. The copy
// records its version and the digest of each file, which is how [SDKCopy.Update] tells
// the files that it may replace from those that the author has edited.
package scaffold

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/wasmtool/wasmtool"
	"github.com/wasmtool/wasmtool/internal/cli/toolchain"
)

// SDKDir is the folder of a project that holds its copy of the SDK.
const SDKDir = "wasmtool-sdk"

// Each template's name ends in .tmpl, so that no compiler takes it for its own.
//
//go:embed all:templates
var templates embed.FS

// Project is what Create wrote.
type Project struct {
	// Name is the tool's name, taken from the folder's.
	Name string
	// Source is the file that holds the operation, with forward slashes.
	Source string
	// Test is the command that runs the project's test.
	Test string
}

// layout is where a language's project keeps things.
type layout struct {
	source, test string
	marker       string            // a file in SDKDir that only this SDK has
	sdk          map[string]string // from a folder of the repository to one in SDKDir
}

var layouts = map[toolchain.Language]layout{
	toolchain.Go:   {"main.go", "go test", "sdk/go/tool.go", map[string]string{"abi": "abi", "sdk/go": "sdk/go"}},
	toolchain.Rust: {"src/lib.rs", "cargo test", "src/lib.rs", map[string]string{"sdk/rust": "."}},
	toolchain.C:    {"tool.c", "make test", "wasmtool.h", map[string]string{"sdk/c": "."}},
	// json-as takes a file named assembly/index.ts for its own, and drops it as an entry.
	toolchain.AssemblyScript: {"assembly/tool.ts", "npm test", "asconfig.json", map[string]string{"sdk/assemblyscript": "."}},
	toolchain.TypeScript:     {"tool.ts", "npm test", "build.js", map[string]string{"sdk/typescript": "."}},
	toolchain.JavaScript:     {"tool.js", "npm test", "build.js", map[string]string{"sdk/typescript": "."}},
	toolchain.Python:         {"tool.py", filepath.ToSlash(toolchain.ProjectPython) + " -m unittest", "tool.wit", map[string]string{"sdk/python": "."}},
}

// files maps a path in the project, with forward slashes, to its content.
type files map[string][]byte

// Create writes a project into dir, which may exist. If one of its files does
// too, or a write fails, it leaves nothing behind.
func Create(dir string, language toolchain.Language) (Project, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return Project{}, err
	}
	plan := layouts[language]
	project := Project{Name: toolchain.ToolName(absolute), Source: plan.source, Test: plan.test}
	all := files{}
	if err := all.addTemplates(language, project); err != nil {
		return project, err
	}
	sdk, err := sdkFiles(language)
	if err != nil {
		return project, err
	}
	for name, content := range sdk {
		all[path.Join(SDKDir, name)] = content
	}
	all[path.Join(SDKDir, recordFile)] = newRecord(sdk).encode()
	if !isInGoWorkspace(absolute) {
		delete(all, "go.work")
	}
	return project, all.write(dir)
}

func (f files) addTemplates(language toolchain.Language, project Project) error {
	render := func(name, target string) error {
		parsed, err := template.New(path.Base(name)).Delims("<<", ">>").Funcs(template.FuncMap{"goSDKVersion": goSDKVersion}).ParseFS(templates, name)
		if err != nil {
			return err
		}
		var text bytes.Buffer
		err = parsed.Execute(&text, project)
		f[strings.TrimSuffix(target, ".tmpl")] = text.Bytes()
		return err
	}
	for _, shared := range []string{"README.md", "cases.yaml"} {
		if err := render("templates/"+shared+".tmpl", shared); err != nil {
			return err
		}
	}
	root := "templates/" + string(language)
	return fs.WalkDir(templates, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return render(name, strings.TrimPrefix(name, root+"/"))
	})
}

// sdkFiles returns the command's SDK for a language, by paths inside SDKDir.
func sdkFiles(language toolchain.Language) (_ files, err error) {
	f := files{}
	if f["LICENSE"], err = wasmtool.SDKSources.ReadFile("LICENSE"); err != nil {
		return nil, err
	}
	if language == toolchain.Go {
		f["go.mod"] = []byte("module " + goSDKModule + "\n\ngo 1.26.0\n")
	}
	for from, to := range layouts[language].sdk {
		err := fs.WalkDir(wasmtool.SDKSources, from, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case entry.Name() == "testdata":
				return fs.SkipDir
			case !entry.IsDir() && !strings.HasSuffix(name, "_test.go"):
				f[path.Join(to, strings.TrimPrefix(name, from))], err = wasmtool.SDKSources.ReadFile(name)
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("reading the SDK: %w", err)
		}
	}
	return f, nil
}

// isInGoWorkspace reports whether a folder above dir has a go.work. The go
// command would refuse a project that is not listed there, unless it has its own.
func isInGoWorkspace(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, "go.work")); err == nil {
		return false
	}
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		if _, err := os.Stat(filepath.Join(parent, "go.work")); err == nil {
			return true
		}
	}
	return false
}
