package config

import (
	"slices"
	"strings"
	"testing"
)

func parseCode(t *testing.T, text string, flags Flags) (*Config, error) {
	c, err := Parse(strings.NewReader(text), t.TempDir())
	if err == nil {
		err = flags.apply(c)
	}
	return c, err
}

func TestTheCodeFlagsAddAToolButWidenNoGrant(t *testing.T) {
	const narrow = "tools: {code: {type: code, grants: {tools: [native.echo]}}}"
	for _, c := range []struct {
		text         string
		flags        Flags
		grant, offer []string
	}{
		{"version: 1", Flags{Code: true}, []string{"*"}, nil},
		{"offer: [native]", Flags{Code: true}, []string{"*"}, []string{"native", "code"}},
		{narrow, Flags{CodeOnly: true}, []string{"native.echo"}, []string{"code"}},
	} {
		got, err := parseCode(t, c.text, c.flags)
		if err != nil || !slices.Equal(got.Tools["code"].Grants.Tools, c.grant) || !slices.Equal(got.Offer, c.offer) {
			t.Errorf("%s: got %+v, %v", c.text, got, err)
		}
	}
}

func TestMistakesInCodeModeAreNamed(t *testing.T) {
	t.Setenv("WASMTOOL_CACHE", t.TempDir())
	t.Setenv(envInterpreter, "")
	for text, want := range map[string]string{
		"tools: {js: {type: code, module: a.wasm}}":     `takes no "module"`,
		"tools: {js: {type: code, stateful: true}}":     `takes no "stateful"`,
		"tools: {js: {type: code, grants: {kv: true}}}": "takes only the grant tools",
		"tools: {code: {type: mock}}":                   "another tool has that name",
		"offer: []":                                     "the list is empty",
		"quickjs: absent.wasm":                          "absent.wasm cannot be read",
		"version: 1":                                    "nothing may be fetched; for a local copy, set " + envInterpreter,
	} {
		c, err := parseCode(t, text, Flags{Code: true})
		if err == nil {
			err = c.resolveCode(t.Context(), Wiring{})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
