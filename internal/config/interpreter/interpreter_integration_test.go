//go:build integration

package interpreter

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/cache"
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
		// Eviction may take any compiled code, and must not take the interpreter.
		if err := cache.Clear(os.Getenv("WASMTOOL_CACHE")); err != nil {
			t.Fatal(err)
		}
	}
	if len(said) != 1 || !strings.Contains(said[0], server.URL) {
		t.Errorf("it said %q", said)
	}
}
