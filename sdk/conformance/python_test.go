//go:build integration

package conformance

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
)

// testPython covers what only this SDK has. A build is slow, so the conformance tool
// evaluates expressions for it.
func (s *subject) testPython(t *testing.T) {
	eval := func(expression string) string { return withText("eval " + expression) }
	t.Run("imports in a call", func(t *testing.T) {
		s.expect(t, "bare.panic", eval(`__import__("datetime").datetime.strptime("3 May 2025", "%d %b %Y").date()`), `{"result":"2025-05-03"}`)
		s.expect(t, "bare.panic", eval(`"é".encode("cp1252").hex(), __import__("xml.etree.ElementTree").etree.ElementTree.XML("<a>b</a>").text`), `{"result":["e9","b"]}`)
	})
	t.Run("generators", func(t *testing.T) {
		draw := func(generator string) string {
			return string(must(s.call(t, "bare.panic", eval(generator+".random()"))).Output)
		}
		if first := draw("own_generator"); first == draw("own_generator") {
			t.Errorf("a generator from top-level code gives %s in every call", first)
		}
		expectJSON(t, draw("seeded_generator"), draw("random.Random(1)"))
	})
	t.Run("messages", func(t *testing.T) {
		for expression, want := range map[string]string{
			`1 / 0`:                          "ZeroDivisionError: division by zero\n    at <module> (<string>:1)\n    at panic (tool.py:",
			`__import__("sys").exit(3)`:      "SystemExit: 3",
			`{"a": float("nan")}`:            "not JSON compliant",
			`object()`:                       "JSON cannot hold a value of type object",
			`__import__("absent")`:           "List its package in requirements.txt",
			`HostFunction("host.late")()`:    "the build did not see host.late",
			`(f := lambda g: g(g))(f)`:       "RecursionError",
			`__import__("socket").socket()`:  "make requests with wasmtool.http",
			`__import__("ctypes").c_int(1) `: "lacks that part of the standard library",
		} {
			if got := s.expectFailure(t, "bare.panic", eval(expression), abi.ToolError).Message; !strings.Contains(got, want) {
				t.Errorf("%s: got %s", expression, got)
			}
		}
	})
}

func TestIntegrationPythonSDKNatively(t *testing.T) {
	t.Setenv("PYTHONPATH", must(filepath.Abs("testdata/python")))
	run(t, "../python", "python3", "-B", "-m", "unittest", "discover", "--start-directory", "tests", "--top-level-directory", ".")
}
