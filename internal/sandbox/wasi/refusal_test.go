package wasi

import (
	"fmt"
	"strings"
	"testing"
)

func TestAFailureIsExplainedByTheRefusalThatMattered(t *testing.T) {
	g := start(t, Config{})
	equal(t, "with no refusal", g.process.RefusalBehind("failed"), "")
	probe := func(name string) { _, _ = g.openAt(noDir, name, 0, rightRead) }
	for n := range 2 * maxRefusals {
		probe(fmt.Sprint("/lib/probe", n))
	}
	for _, name := range []string{"/data/in.csv", "/data", "/locale/messages"} {
		probe(name)
	}
	for failure, want := range map[string]string{
		"open /data/in.csv: no such file": "/data/in.csv",
		"cannot read in.csv":              "/data/in.csv",
		"/data: not found":                "/data",
		"it went wrong":                   "/locale/messages",
	} {
		if got := g.process.RefusalBehind(failure); !strings.Contains(got, "read "+want+",") {
			t.Errorf("%s: got %q, want %s", failure, got, want)
		}
	}
}
