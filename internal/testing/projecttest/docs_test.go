package projecttest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestLinksLeadSomewhere(t *testing.T) {
	link, notInAnchor := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`[^\w\n -]`)
	code := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	for _, page := range filesEnding(t, ".md") {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(read(t, page), ""), -1) {
			target, anchor := filepath.Join(filepath.Dir(page), match[1]), match[2]
			if match[1] == "" {
				target = page
			}
			if _, err := os.Stat(filepath.Join(testenv.Root(), target)); err != nil {
				t.Errorf("%s links to %s, which is missing", page, target)
			} else if anchor != "" {
				headings := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(read(t, target)), ""), " ", "-")
				if !strings.Contains(headings, "\n-"+anchor+"\n") {
					t.Errorf("%s links to #%s, which %s lacks", page, anchor, target)
				}
			}
		}
	}
}

func TestEveryThreatNamesATestThatExists(t *testing.T) {
	var tests strings.Builder
	for _, path := range filesEnding(t, "_test.go") {
		tests.WriteString(read(t, path))
	}
	named := regexp.MustCompile("`(Test\\w+)`").FindAllStringSubmatch(read(t, "docs/security.md"), -1)
	if len(named) == 0 {
		t.Fatal("docs/security.md names no test")
	}
	for _, match := range named {
		if !strings.Contains(tests.String(), "\nfunc "+match[1]+"(") {
			t.Errorf("there is no %s", match[1])
		}
	}
}
