package toolname

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var accepted = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]{0,62}$`)

func TestNames(t *testing.T) {
	const hash = "_[0-9a-f]{20}"
	for title, test := range map[string]struct {
		tools []string
		want  map[string]string
	}{
		"plain": {nil, map[string]string{
			"tool.git-hub.pull_request.get": "git_hub_pull_request_get", "tool.3d.draw": "t_3d_draw", "tool.café.menu": "caf__menu",
		}},
		"longest that fits":      {nil, map[string]string{"tool.a." + strings.Repeat("x", 61): "a_x{61}"}},
		"too long":               {nil, map[string]string{"tool.a." + strings.Repeat("x", 62): "a_x{40}" + hash}},
		"the longer tool owns":   {nil, map[string]string{"tool.a.b_c": "a_b_c" + hash, "tool.a_b.c": "a_b_c", "tool.a.bc": "a_bc"}},
		"also if it is broken":   {[]string{"a", "a_b"}, map[string]string{"tool.a.b_c": "a_b_c" + hash}},
		"the exact tool owns":    {nil, map[string]string{"tool.a-b.c": "a_b_c" + hash, "tool.a_b.c": "a_b_c"}},
		"neither tool is exact":  {nil, map[string]string{"tool.a-b.c": "a_b_c" + hash, "tool.aéb.c": "a_b_c" + hash}},
		"the exact operation":    {nil, map[string]string{"tool.a.x.y": "a_x_y" + hash, "tool.a.x_y": "a_x_y"}},
		"built-ins keep theirs":  {nil, map[string]string{"tool.catalog.pattern_search": "catalog_pattern_search", "tool.catalog_pattern.search": "catalog_pattern_search" + hash}},
		"but claim nothing else": {[]string{"catalog"}, map[string]string{"tool.catalog_reader.get": "catalog_reader_get"}},
	} {
		var uses []string
		for one := range test.want {
			uses = append(uses, one)
		}
		for one, name := range Assign(test.tools, uses, 0) {
			if !regexp.MustCompile("^" + test.want[one] + "$").MatchString(name) {
				t.Errorf("%s: %s is named %s, want %s", title, one, name, test.want[one])
			}
		}
	}
}

// Clients store these names, so a change of the hash breaks them.
func TestHashIsFixed(t *testing.T) {
	if got, want := Assign([]string{"a_b"}, []string{"tool.a.b_c"}, 0)["tool.a.b_c"], "a_b_c_9d1e5daa800ef981ab55"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNoOperationCanTakeAHashedName(t *testing.T) {
	tools := []string{"a", "a_b"}
	victim := Assign(tools, []string{"tool.a.b_c"}, 0)["tool.a.b_c"]
	thief := "tool.a_b." + strings.TrimPrefix(victim, "a_b_")
	if got := Assign(tools, []string{thief}, 0)[thief]; got == victim {
		t.Errorf("%s took the name %s", thief, victim)
	}
}

func TestNamesAreDistinctAndIndependentOfOtherModules(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(parts ...string) (word string) {
		for range 1 + random.IntN(3) {
			word += parts[random.IntN(len(parts))]
		}
		return word
	}
	for range 2000 {
		var tools, all []string
		own := map[string][]string{}
		for range 5 {
			tool := word("a", "b", "_", "-", "t_", "1", strings.Repeat("a", 30))
			tools = append(tools, tool)
			for range 5 {
				uses := "tool." + tool + "." + word("a", "b", "_", ".", "1", strings.Repeat("a", 20))
				own[tool], all = append(own[tool], uses), append(all, uses)
			}
		}
		names, taken := Assign(tools, all, 0), map[string]string{}
		for tool, uses := range own {
			slices.Reverse(uses)
			for one, name := range Assign(tools, uses, 0) {
				if name != names[one] || !accepted.MatchString(name) || taken[name] != "" || !CouldName(tool, name, 0) {
					t.Fatalf("among %q, %s is %s alone and %s with the rest; taken by %q", tools, one, name, names[one], taken[name])
				}
				taken[name] = one
			}
		}
	}
}

func TestALimitShortensOnlyTheNamesOverIt(t *testing.T) {
	const tool = "a_tool_with_a_long_name"
	short, long, rival := "tool."+tool+".get", "tool."+tool+".list_pull_requests_1", "tool."+tool+".list_pull_requests_2"
	for limit, want := range map[Limit]int{1: MinLength, 40: 40, 0: 44, 100: 44} {
		names := Assign(nil, []string{short, long, rival}, limit)
		if names[short] != tool+"_get" || len(names[long]) != want || names[long] == names[rival] || !CouldName(tool, names[long], limit) {
			t.Errorf("limit %d: %v", limit, names)
		}
	}
}
