package mcpserver

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

type supplierFunc func() error

func (f supplierFunc) Supply(context.Context) error { return f() }

func TestAToolIsServedOnceItsSourceIsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		module, file, back := testenv.Module(t, "edition"), filepath.Join(t.TempDir(), "remote.wasm"), time.Now().Add(4*time.Minute)
		supplier := supplierFunc(func() error {
			if time.Now().Before(back) {
				return errors.New("the registry is down")
			}
			return os.WriteFile(file, module, 0o600)
		})
		var log bytes.Buffer
		reg := smallRegistry(t, registry.Options{Tools: tools{"local": {Module: module}, "remote": {ModuleFile: file, Supplier: supplier}}})
		s := New(reg, Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		changed := s.nextChange()
		wantIn(t, listNow(t, s), "local_get")
		synctest.Wait()
		wantIn(t, log.String(), "not served", "the registry is down")
		testenv.Receive(t, changed)
		wantIn(t, listNow(t, s), "remote_get")
	})
}
