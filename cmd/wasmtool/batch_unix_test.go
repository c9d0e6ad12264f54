//go:build unix

package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestBatchAnswersWhileTheNextCallRuns(t *testing.T) {
	p := start(t, "call", "--batch", "--timeout", "1h", "--module", "t="+guestPath(t))
	must(io.WriteString(p.in, echoLine+`{"uses":"tool.t.spin"}`+"\n"))
	p.expect(p.out, `"output"`)
	p.interrupt()
}

func TestBatchChangesNothingOnceItsOutputIsLost(t *testing.T) {
	dir := t.TempDir()
	p := start(t, "call", "--batch", "--module", "t="+guestPath(t), "--allow", "fs="+dir+":/data:rw")
	_ = p.outPipe.Close()
	must(io.WriteString(p.in, echoLine+`{"uses":"tool.t.copy"}`+"\n"))
	p.expectExit(1)
	if _, err := os.Stat(filepath.Join(dir, "out.txt")); err == nil {
		t.Error("the second call was made")
	}
}

func TestBatchKeepsTheOrderOfASharedStream(t *testing.T) {
	cmd := command(t, "call", "--batch")
	cmd.Stdin = strings.NewReader(echoLine + "{oops\n" + echoLine)
	output, _ := cmd.CombinedOutput() // one line fails
	if !regexp.MustCompile(`^{"output".*\nwasmtool: line 2.*\n{"error".*\n{"output".*\n$`).Match(output) {
		t.Errorf("got %s", output)
	}
}
