//go:build !wasip1

package tool

import (
	"sync"
	"unsafe"

	"github.com/wasmtool/wasmtool/sdk/go/internal/testhook"
)

// Outside WebAssembly the host is the fake one of package tooltest.
type link = testhook.Host

var importLogWrite, importProgressReport func(unsafe.Pointer, uint32) uint32

func init() {
	testhook.Manifest = func() []byte { return manifest(false) }
	warmOnce := sync.OnceFunc(warmUp)
	testhook.Dispatch = func(host testhook.Host, request []byte) []byte {
		warmOnce()
		c := &Call{host: host, free: make([]byte, 4<<10)}
		return c.dispatch(request)
	}
}

func (c *Call) exchange(f HostFunc, request []byte) []byte {
	if c.host == nil {
		return []byte(`{"error":{"code":"denied","message":"there is no host; call the operation through package tooltest"}}`)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.host(f.Name, request)
}
