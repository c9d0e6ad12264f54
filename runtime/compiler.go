package runtime

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	goruntime "runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/cache"
	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/linker"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// maxCompiles bounds the compiles at once, since none can be stopped.
const maxCompiles = 2

// compiler gives the tools that share a binary one compiled module.
type compiler struct {
	engine engine.Engine
	cache  cache.Cache
	slots  chan struct{} // a semaphore of maxCompiles

	warned atomic.Bool // that the cache cannot be written

	mu      sync.Mutex
	modules map[[sha256.Size]byte]*compiled
}

// compiled is a module that is, or will be, compiled. It holds no tool's state.
type compiled struct {
	digest [sha256.Size]byte
	users  int           // the tools that hold it, and its compile; under compiler.mu
	slow   chan struct{} // closed on finding that it is not in the cache
	done   chan struct{} // closed once the fields below are set

	program *wasm.Program
	module  engine.Module
	err     error
	warning atomic.Pointer[string] // for the first tool that takes it
}

func newCompiler(e engine.Engine, c cache.Cache) *compiler {
	return &compiler{engine: e, cache: c, slots: make(chan struct{}, maxCompiles), modules: map[[sha256.Size]byte]*compiled{}}
}

// acquire returns the binary's module, which the caller must release.
func (c *compiler) acquire(binary []byte, digest [sha256.Size]byte) *compiled {
	c.mu.Lock()
	defer c.mu.Unlock()
	m := c.modules[digest]
	if m == nil {
		m = &compiled{digest: digest, users: 1, slow: make(chan struct{}), done: make(chan struct{})}
		c.modules[digest] = m
		go func() {
			defer c.release(m)
			defer close(m.done)
			defer recoverAsInternal(&m.err)
			m.err = c.fill(m, binary)
		}()
	}
	m.users++
	return m
}

func (c *compiler) release(m *compiled) {
	c.mu.Lock()
	m.users--
	unused := m.users == 0
	if unused {
		delete(c.modules, m.digest)
	}
	c.mu.Unlock()
	if unused && m.module != nil {
		m.module.Close()
	}
}

// fill takes the module from the cache, or else compiles it.
func (c *compiler) fill(m *compiled, binary []byte) error {
	key := sha256.Sum256(fmt.Appendf(nil, "%x %d %s %s/%s", m.digest, wasm.Version, c.engine.Name(), goruntime.GOOS, goruntime.GOARCH))
	if c.cache.Use(key, func(parts [][]byte) { c.loadCached(m, parts) }); m.module != nil {
		return nil
	}
	return c.compile(m, binary, key)
}

// loadCached fills in the module if the entry holds code that the engine can run.
// It keeps nothing that points into parts.
func (c *compiler) loadCached(m *compiled, parts [][]byte) {
	if len(parts[0]) == 0 {
		return
	}
	program, err := wasm.FromParts(parts[1:])
	if err != nil {
		return
	}
	module, _, err := c.engine.Compile(engine.Source{Binary: bytes.Clone(program.Binary), Imports: program.ImportSignatures(), Native: parts[0]})
	if err == nil {
		program.Detach()
		m.program, m.module = program, module
	}
}

func (c *compiler) compile(m *compiled, binary []byte, key [sha256.Size]byte) error {
	parsed, err := linker.Parse(binary)
	if err != nil {
		return abi.Errorf(abi.InvalidModule, "%w", err)
	}
	// A module that no tool could link is not worth compiling.
	if _, err := link(&parsed.Interface, &Spec{}); err != nil {
		return err
	}
	close(m.slow)
	c.slots <- struct{}{}
	defer func() { <-c.slots }()
	program := parsed.Rewrite()
	module, native, err := c.engine.Compile(engine.Source{Binary: program.Binary, Imports: program.ImportSignatures()})
	if err != nil {
		return abi.Errorf(abi.InvalidModule, "it is not valid WebAssembly: %s", strings.Join(strings.Fields(err.Error()), " "))
	}
	m.program, m.module = program, module
	defer program.Detach()
	program.Binary = wasm.WithoutBodies(program.Binary)
	if parts, err := program.Parts(); err == nil && native != nil {
		if err := c.cache.Put(key, append([][]byte{native}, parts...)); err != nil && !c.warned.Swap(true) {
			m.warning.Store(new(fmt.Sprintf("the compile cache cannot be written, so every process compiles its modules again: %v; set WASMTOOL_CACHE to a directory that you can write", err)))
		}
	}
	return nil
}
