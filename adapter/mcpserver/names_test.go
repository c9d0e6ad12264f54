package mcpserver

import (
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/internal/toolname"
)

func TestShortenedNamesCanBeCalled(t *testing.T) {
	const tool = "a_tool_with_a_name_that_is_so_long"
	name := toolname.Assign(nil, []string{"tool." + tool + ".reply"}, 32)["tool."+tool+".reply"]
	reg := newRegistry(t, tools{tool: {ModuleFile: testenv.ModulePath(t, "probe")}})
	onEachLink(t, func(t *testing.T, l link) {
		session := l.connect(t, New(reg, Options{MaxNameLength: 32}), nil)
		wantIn(t, textOf(call(t, session, name, `{"output":{"n":1}}`)), `{"n":1}`)
		if all := listed(t, session); len(name) != 32 || all[name] == nil || all["native_echo"] == nil {
			t.Errorf("%s is not listed, or a short name changed", name)
		}
	})
}
