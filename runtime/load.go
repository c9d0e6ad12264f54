package runtime

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/text"
)

// Info is what loading a module showed.
type Info struct {
	// Manifest is the module's own word, and deserves no more trust than the module.
	Manifest abi.Manifest
	// Convention is "wasmtool", "wasi-command", "extism" or "component".
	Convention string
	// SHA256, in hexadecimal, and Size, in bytes, are those of the binary.
	SHA256 string
	Size   int64
	// Imports, each as module.name, are all that the guest can ever reach.
	Imports []string
	// InitialMemory is what the module declares, and SnapshotMemory what each
	// call starts with, in bytes.
	InitialMemory, SnapshotMemory int64
	// SlowReset says why the guest's start-up runs again for each call. It is
	// empty if calls begin from a snapshot.
	SlowReset string
	// Warnings lists what makes calls slower than they could be, and the exports of
	// a component that are not offered.
	Warnings []string
}

// description is what a tool said of itself at its first load. It is kept when the
// snapshot is evicted, so a tool cannot change its operations afterwards.
type description struct {
	info       Info
	operations map[string]bool
}

// maxLoads bounds the tools that read their module or start at once, so that a
// large config takes neither every descriptor nor its guests' start-up time.
const maxLoads = 16

// inLoadSlot runs work once fewer than maxLoads others do.
func (r *Runtime) inLoadSlot(ctx context.Context, work func() error) error {
	select {
	case r.loads <- struct{}{}:
	case <-ctx.Done():
		return errClosed()
	}
	defer func() { <-r.loads }()
	return work()
}

// loading is one attempt to get a snapshot. It runs on a goroutine of its own,
// since it belongs to no one of the callers that wait for it.
type loading struct {
	cancel    context.CancelFunc
	compiling chan struct{}
	done      chan struct{}
	err       error
	warning   atomic.Pointer[string] // for the first waiter that listens
}

// awaitLoad starts a load, or joins the one that is running, and waits for it.
func (t *Tool) awaitLoad(ctx context.Context, onEvent func(Event)) error {
	l := t.startLoad()
	compiling := l.compiling
	if onEvent == nil {
		compiling = nil
	}
	for {
		select {
		case <-compiling:
			compiling = nil
			onEvent(Event{Kind: EventCompile})
			defer onEvent(Event{Kind: EventCompiled})
		case <-l.done:
			if onEvent != nil {
				if warning := l.warning.Swap(nil); warning != nil {
					onEvent(Event{Kind: EventWarning, Message: *warning})
				}
			}
			return l.err
		case <-ctx.Done():
			return contextFailure(ctx)
		}
	}
}

func (t *Tool) startLoad() *loading {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.loading == nil {
		ctx, cancel := context.WithCancel(context.Background())
		l := &loading{cancel: cancel, compiling: make(chan struct{}), done: make(chan struct{})}
		t.loading = l
		go func() {
			l.err = t.load(ctx, l)
			cancel()
			t.mu.Lock()
			t.loading = nil
			t.mu.Unlock()
			close(l.done)
		}()
	}
	return t.loading
}

func (t *Tool) abandonLoad() {
	t.mu.Lock()
	l := t.loading
	t.mu.Unlock()
	if l != nil {
		l.cancel()
		<-l.done
	}
}

func (t *Tool) load(ctx context.Context, l *loading) (err error) {
	defer recoverAsInternal(&err)
	if t.runtime.pool.hasSnapshot(&t.pooled) {
		return nil
	}
	if t.linkage.convention == nil {
		err = t.compile(ctx, l)
	}
	if err == nil {
		err = t.runtime.inLoadSlot(ctx, func() error { return t.start(ctx) })
	}
	if failure, ok := errors.AsType[*abi.Error](err); ok && failure.Code != abi.Busy {
		wrapped := *failure
		wrapped.Message = "the module cannot be loaded: " + failure.Message
		if failure.Code == abi.Trap || failure.Code == abi.InvalidOutput {
			wrapped.Code = abi.InvalidModule
		}
		return &wrapped
	}
	return err
}

func (t *Tool) compile(ctx context.Context, l *loading) (err error) {
	if t.compiled == nil {
		if err := t.runtime.inLoadSlot(ctx, t.acquireModule); err != nil {
			return err
		}
	}
	for slow, done := t.compiled.slow, false; !done; {
		select {
		case <-slow:
			slow = nil
			close(l.compiling)
		case <-t.compiled.done:
			done = true
		case <-ctx.Done():
			return errClosed()
		}
	}
	if t.compiled.err != nil {
		return t.compiled.err
	}
	if warning := t.compiled.warning.Swap(nil); warning != nil {
		t.warnings = append(t.warnings, *warning)
		l.warning.Store(warning)
	}
	if size, limit := t.initialMemory(), t.spec.Limits.Memory; size > limit {
		return abi.Errorf(abi.OutOfMemory, "it starts with %s of memory; the memory limit is %s", text.SizeOver(size, limit), text.Size(limit))
	}
	linkage, err := link(&t.compiled.program.Interface, &t.spec)
	if err == nil {
		t.linkage = linkage
	}
	return err
}

func (t *Tool) initialMemory() int64 { return int64(t.compiled.program.InitialPages) * wasm.PageSize }

// start runs the guest's start-up and leaves a snapshot in the pool, with one
// instance if that can be reused.
func (t *Tool) start(ctx context.Context) error {
	i, err := t.boot(ctx, t.world)
	if err != nil {
		return err
	}
	defer func() {
		if i != nil {
			t.runtime.pool.discard(i)
		}
	}()
	if err := i.outsideCall(ctx, i.startUp); err != nil {
		return err
	}
	drewRandom, tainted := i.process.DrewRandom(), i.tainted
	if err := i.capture(ctx); err != nil {
		return err
	}
	d := t.described.Load()
	if d == nil {
		if d, err = t.describe(ctx, i); err != nil {
			return err
		}
		d.info.SlowReset = whySlow(tainted, drewRandom && !d.info.Manifest.Reseeds)
	}
	if d.info.SlowReset != "" || tainted || (drewRandom && !d.info.Manifest.Reseeds) {
		t.runtime.pool.discard(i)
		if i, err = t.boot(ctx, t.world); err != nil {
			return err
		}
		if err := i.capture(ctx); err != nil {
			return err
		}
	}
	if t.described.Load() == nil {
		d.info.SnapshotMemory = int64(i.snapshot.image.Size())
		t.described.Store(d)
	}
	reusable := i.reset()
	t.runtime.pool.install(i, reusable, i.sharedBytes())
	if reusable {
		i = nil
	}
	return nil
}

func whySlow(tainted, repeatsRandom bool) string {
	switch {
	case tainted:
		return "its start-up changes a table, a segment or a reference global, which a snapshot cannot hold"
	case repeatsRandom:
		return "it draws random bytes at start-up and does not say that it reseeds, so from a snapshot every call would get the same numbers"
	}
	return ""
}

// moduleFile identifies a tool's whole binary. Its compiled module knows only the code.
type moduleFile struct {
	digest [sha256.Size]byte
	size   int64
}

// acquireModule keeps the binary's payload for the tool, and shares the rest with
// every tool that has the same code.
func (t *Tool) acquireModule() error {
	binary, digest, err := t.spec.binary()
	if err != nil {
		return err
	}
	code, payload, err := wasm.CutPayload(binary)
	if err != nil {
		return abi.Errorf(abi.InvalidModule, "%w", err)
	}
	payload.Data = bytes.Clone(payload.Data) // or the whole binary would stay in memory
	t.file, t.spec.payload = moduleFile{digest, int64(len(binary))}, payload
	if len(code) < len(binary) {
		digest = sha256.Sum256(code)
	}
	t.compiled, t.spec.Module = t.runtime.compiler.acquire(code, digest), nil
	return nil
}

// describe asks for the manifest in an instance that was granted nothing: the
// one that has just started, if it saw no grant, and else one of its own.
func (t *Tool) describe(ctx context.Context, i *instance) (*description, error) {
	if t.spec.grantsWASI() {
		bare, err := wasi.Open(wasi.Config{Args: []string{t.spec.Name}})
		if err != nil {
			return nil, err
		}
		defer func() { _ = bare.Close() }()
		if i, err = t.boot(ctx, bare); err != nil {
			return nil, err
		}
		defer t.runtime.pool.discard(i)
	}
	d := &description{operations: map[string]bool{}, info: Info{
		Convention: t.linkage.name, SHA256: hex.EncodeToString(t.file.digest[:]),
		Size: t.file.size, InitialMemory: t.initialMemory(),
	}}
	err := i.outsideCall(ctx, func() (err error) {
		if err = i.startUp(); err == nil {
			d.info.Manifest, err = i.session.Describe()
		}
		return err
	})
	if engine, ok := t.runtime.compiler.engine.(interface{ Warnings() []string }); ok {
		d.info.Warnings = engine.Warnings()
	}
	if convention, ok := t.linkage.convention.(interface{ Warnings() []string }); ok {
		d.info.Warnings = append(d.info.Warnings, convention.Warnings()...)
	}
	d.info.Warnings = append(d.info.Warnings, t.warnings...)
	for _, operation := range d.info.Manifest.Operations {
		d.operations[operation.Name] = true
	}
	for _, imported := range slices.Concat(t.compiled.program.Imports, convention.PayloadImports(t.spec.payload)) {
		d.info.Imports = append(d.info.Imports, imported.Module+"."+imported.Name)
	}
	return d, err
}
