//go:build integration && !wasmtime

package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

var (
	// guideStep is a block of code with the paragraph before it.
	guideStep = regexp.MustCompile("(?s)\n\n((?:[^\n]+\n)+)\n```(\\w+)\n(.*?\n)```")
	saveAs    = regexp.MustCompile("Save this [^`]*as `([^`]+)`")
)

// TestIntegrationTheAuthorsGuide does what docs/tour/first-tool.md says, on a free port.
func TestIntegrationTheAuthorsGuide(t *testing.T) {
	a := newAuthor(t)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address := listener.Addr().String()
	_ = listener.Close()
	guide := string(must(os.ReadFile(filepath.Join(testenv.Root(), "docs", "tour", "first-tool.md"))))
	var transcript strings.Builder
	for _, step := range guideStep.FindAllStringSubmatch(strings.ReplaceAll(guide, "127.0.0.1:8642", address), -1) {
		paragraph, language, code := step[1], step[2], step[3]
		switch file := saveAs.FindStringSubmatch(paragraph); {
		case file != nil:
			a.save(file[1], code)
		case strings.Contains(paragraph, "before the last `return`"):
			source := string(a.read("weather/today.go"))
			last := strings.LastIndex(source, "\treturn ")
			a.save("weather/today.go", source[:last]+code+source[last:])
		case code == "go run api.go\n":
			a.serve("api.go", address)
		case language == "sh":
			transcript.WriteString(a.run(0, "sh", "-c", `wasmtool() { "$0" "$@"; }`+"\n"+code+`echo "status $?"`, a.wasmtool))
		}
	}
	rest := transcript.String()
	for _, want := range []string{
		`{"text":"hello Ada"}`, "status 0", `"denied"`, "--allow http=", "status 1", `{"celsius":4.5,"sky":"cloud"}`, "status 0",
		"index out of range [5] with length 2", "main.today", "status 1", "PASS", "1 passed", "status 0",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is not in its place in:\n%s", want, &transcript)
		}
	}
}

// serve builds the server first, since ending go run would leave it running.
func (a author) serve(source, address string) {
	program := filepath.Join(a.TempDir(), "server")
	a.run(0, "go", "build", "-o", program, source)
	server := exec.CommandContext(a.Context(), program)
	if err := server.Start(); err != nil {
		a.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Wait(); close(ended) }()
	a.Cleanup(func() { <-ended })
	for {
		if connection, err := net.Dial("tcp", address); err == nil {
			_ = connection.Close()
			return
		}
		select {
		case err := <-ended:
			a.Fatalf("the server ended: %v", err)
		case <-time.After(10 * time.Millisecond):
		}
	}
}
