package catalog_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

func namedPipe(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPipeAsFile(t *testing.T) {
	path, written := namedPipe(t), make(chan error, 1)
	go func() { written <- os.WriteFile(path, []byte(document), 0o600) }()
	index, err := catalog.Load(t.Context(), path)
	if err := errors.Join(err, testenv.Receive(t, written)); err != nil {
		t.Fatal(err)
	}
	equal(t, index.Len(), 2)
}

func TestSilentPipeIsGivenUp(t *testing.T) {
	path := namedPipe(t)
	for _, state := range []string{"without a writer", "with a silent writer"} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := catalog.Load(ctx, path)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: %v", state, err)
		}
		writer, err := os.OpenFile(path, os.O_RDWR, 0)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = writer.Close() })
	}
}
