package toolname

import (
	"maps"
	"testing"
)

func TestRivalsGiveTheSameNamesAsAllTools(t *testing.T) {
	tools := []string{"a", "a_b", "a-b", "a_b_c", "ab", "b", "1", "t_1", "t"}
	rivals := Rivals(tools)
	for _, tool := range tools {
		var uses []string
		for _, operation := range []string{"x", "b_x", "b.c.x", "c_x", "1_x"} {
			uses = append(uses, "tool."+tool+"."+operation)
		}
		if got, want := Assign(rivals[tool], uses, 0), Assign(tools, uses, 0); !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", tool, got, want)
		}
	}
	if len(rivals["b"]) != 1 {
		t.Errorf("b has the rivals %v", rivals["b"])
	}
}
