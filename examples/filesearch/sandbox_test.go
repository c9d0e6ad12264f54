package main

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/wasmtool/wasmtool/examples/internal/exampletest"
	"github.com/wasmtool/wasmtool/registry"
)

func TestSearchStaysInTheGrantedFolder(t *testing.T) {
	tree := t.TempDir()
	if err := os.CopyFS(tree, fstest.MapFS{
		"docs/guide/a.md": {Data: []byte("first\nthe quota is here\n")},
		"docs/link.md":    {Data: []byte("../outside.md"), Mode: os.ModeSymlink},
		"outside.md":      {Data: []byte("another quota\n")},
	}); err != nil {
		t.Fatal(err)
	}
	host := exampletest.Open(t, exampletest.Build(t, tree, "filesearch"), func(opts *registry.Options) {
		opts.Tools["bare"] = registry.ToolSpec{ModuleFile: opts.Tools["files"].ModuleFile} // the same module with no grant
	})
	exampletest.Run(t, host, []exampletest.Step{
		{Uses: "tool.files.grep", With: `{"pattern":"quota"}`, Want: `{"matches":[{"path":"guide/a.md","line":2,"text":"the quota is here"}],"truncated":false}`},
		{Uses: "tool.files.find", With: `{"glob":"*.md"}`, Want: `{"paths":["guide/a.md"],"truncated":false}`},
		{Uses: "tool.files.read", With: `{"path":"guide/a.md","lines":1}`, Want: `{"text":"first","totalLines":2}`},
		{Uses: "tool.files.read", With: `{"path":"link.md"}`, Want: `invalid_input: path: "link.md" is not in the folder`},
		{Uses: "tool.bare.find", Want: `tool_error: there is no folder to search`},
	}...)
}
