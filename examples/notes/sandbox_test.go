package main

import (
	"testing"

	"github.com/wasmtool/wasmtool/examples/internal/exampletest"
)

func TestNotesOutliveTheHost(t *testing.T) {
	t.Setenv("WASMTOOL_STATE", t.TempDir())
	settings := exampletest.Build(t, t.TempDir(), "notes")
	exampletest.Run(t, exampletest.Open(t, settings), []exampletest.Step{
		{Uses: "tool.notes.save", With: `{"title":"Deploys","text":"Never on a Friday."}`, Want: `{"created":true}`},
		{Uses: "tool.notes.save", With: `{"text":"No title."}`, Want: `invalid_input`},
	}...)
	exampletest.Run(t, exampletest.Open(t, settings), []exampletest.Step{
		{Uses: "tool.notes.search", With: `{"query":"friday"}`, Want: `{"notes":[{"title":"Deploys","text":"Never on a Friday.","updated":"2`},
		{Uses: "tool.notes.delete", With: `{"title":"deploys"}`, Want: `{}`},
		{Uses: "tool.notes.get", With: `{"title":"Deploys"}`, Want: `tool_error: there is no note "Deploys"`},
	}...)
}
