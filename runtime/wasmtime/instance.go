//go:build cgo

package wasmtime

import (
	"github.com/bytecodealliance/wasmtime-go/v48"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
)

// The checker's limits are tighter; these are a second fence.
const (
	maxTableElements = 1 << 20
	maxTables        = 64
)

type instance struct {
	host     engine.Host
	failure  error // of the latest host function
	store    *wasmtime.Store
	instance *wasmtime.Instance
	memory   *wasmtime.Memory
	meter    *wasmtime.Global
	exports  map[int]export
	// bytes is the memory, or nil if it may have grown. Asking costs two C calls.
	bytes []byte
	// growHook is the import that precedes every growth.
	growHook int
	stack    []uint64
}

type export struct {
	function *wasmtime.Func
	wide     []bool // for each parameter, whether it is an i64
}

func (m *module) Instantiate(host engine.Host, maxMemory int64) (engine.Instance, error) {
	i := &instance{host: host, store: wasmtime.NewStore(m.engine), exports: map[int]export{}, growHook: len(m.imports) - 1}
	i.store.Limiter(maxMemory, maxTableElements, 1, maxTables, 1)
	// The store keeps these closures alive, and they keep it: only Close frees it.
	imports := make([]wasmtime.AsExtern, len(m.imports))
	for n, signature := range m.imports {
		functionType := wasmtime.NewFuncType(valueTypes(signature.Params), valueTypes(signature.Results))
		imports[n] = wasmtime.NewFunc(i.store, functionType, i.forward(n, signature))
	}
	var err error
	if i.instance, err = wasmtime.NewInstance(i.store, m.compiled, imports); err != nil {
		i.Close()
		return nil, err
	}
	i.memory = i.instance.GetExport(i.store, engine.MemoryExport).Memory()
	i.meter = i.instance.GetExport(i.store, engine.MeterExport).Global()
	return i, nil
}

func valueTypes(letters string) []*wasmtime.ValType {
	types := make([]*wasmtime.ValType, len(letters))
	for n := range types {
		types[n] = wasmtime.NewValType(value(0, letters[n] == 'I').Kind())
	}
	return types
}

func value(word uint64, wide bool) wasmtime.Val {
	if wide {
		return wasmtime.ValI64(int64(word))
	}
	return wasmtime.ValI32(int32(word))
}

func word(v wasmtime.Val) uint64 {
	if v.Kind() == wasmtime.KindI64 {
		return uint64(v.I64())
	}
	return uint64(uint32(v.I32()))
}

func (i *instance) forward(n int, signature engine.Signature) func(*wasmtime.Caller, []wasmtime.Val) ([]wasmtime.Val, *wasmtime.Trap) {
	return func(_ *wasmtime.Caller, params []wasmtime.Val) ([]wasmtime.Val, *wasmtime.Trap) {
		i.stack = i.stack[:0]
		for _, param := range params {
			i.stack = append(i.stack, word(param))
		}
		i.stack = append(i.stack, 0) // room for the result
		i.failure = i.host.Import(n, i.stack)
		if n == i.growHook {
			i.bytes = nil
		}
		switch {
		case i.failure != nil:
			return nil, wasmtime.NewTrap("the host ended the call")
		case signature.Results == "":
			return nil, nil
		}
		return append(params[:0], value(i.stack[0], signature.Results == "I")), nil
	}
}

func (i *instance) export(n int) export {
	e, ok := i.exports[n]
	if !ok {
		e.function = i.instance.GetFunc(i.store, engine.Symbol(n))
		for _, param := range e.function.Type(i.store).Params() {
			e.wide = append(e.wide, param.Kind() == wasmtime.KindI64)
		}
		i.exports[n] = e
	}
	return e
}

func (i *instance) Call(n int, stack []uint64) error {
	finalizers.pace()
	e := i.export(n)
	params := make([]any, len(e.wide))
	for p, wide := range e.wide {
		params[p] = value(stack[p], wide)
	}
	i.failure = nil
	result, err := e.function.Call(i.store, params...)
	if err != nil {
		return toTrap(err, i.failure)
	}
	switch result := result.(type) {
	case int32:
		stack[0] = uint64(uint32(result))
	case int64:
		stack[0] = uint64(result)
	case []wasmtime.Val:
		for r, v := range result {
			stack[r] = word(v)
		}
	}
	return nil
}

func (i *instance) Memory() []byte {
	if i.bytes == nil {
		i.bytes = i.memory.UnsafeData(i.store)
	}
	return i.bytes
}

// Resize cannot shrink, so an instance that has grown is replaced.
func (i *instance) Resize(size int) bool {
	more := size - len(i.Memory())
	if more <= 0 {
		return more == 0
	}
	i.bytes = nil
	_, err := i.memory.Grow(i.store, uint64(more/engine.PageSize))
	return err == nil
}

func (i *instance) Meter() int64 { return i.meter.Get(i.store).I64() }

func (i *instance) SetMeter(value int64) {
	_ = i.meter.Set(i.store, wasmtime.ValI64(value)) // fails only for a wrong type
}

// StackSize is 0, since wasmtime traps at guestStack.
func (*instance) StackSize() int { return 0 }

func (i *instance) Close() { i.store.Close() }
