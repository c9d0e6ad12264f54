//go:build integration

package interpreter

import (
	"bytes"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/quickjstest"
)

func TestIntegrationTheInterpreterIsFetchedOnce(t *testing.T) {
	want := quickjstest.Interpreter(t)
	server := serveRegistry(t, want)
	useNpmrc(t, withToken(server, "/npm"))
	var said []string
	for range 2 {
		if got, err := Get(t.Context(), func(message string) { said = append(said, message) }); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("got %d bytes, %v", len(got), err)
		}
		server.Close()
	}
	if len(said) != 1 || !strings.Contains(said[0], server.URL) {
		t.Errorf("it said %q", said)
	}
}
