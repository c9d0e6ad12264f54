//go:build wasmtime

package wasm_test

import (
	"testing"

	"github.com/bytecodealliance/wasmtime-go/v48"

	adapter "github.com/wasmtool/wasmtool/runtime/wasmtime"
)

func init() { subjects = append(subjects, subject{adapter.Engine(), onWasmtime}) }

var plainWasmtime = wasmtime.NewEngine()

type wasmtimeMachine struct {
	store    *wasmtime.Store
	instance *wasmtime.Instance
	failure  error
}

func onWasmtime(t testing.TB, binary []byte, h host) machine {
	t.Helper()
	module, err := wasmtime.NewModule(plainWasmtime, binary)
	if err != nil {
		t.Fatalf("wasmtime refuses the original: %v", err)
	}
	defer module.Close()
	m := &wasmtimeMachine{store: wasmtime.NewStore(plainWasmtime)}
	var imports []wasmtime.AsExtern
	for _, imported := range module.Imports() {
		name, signature := *imported.Name(), imported.Type().FuncType()
		imports = append(imports, wasmtime.NewFunc(m.store, signature, func(_ *wasmtime.Caller, params []wasmtime.Val) ([]wasmtime.Val, *wasmtime.Trap) {
			var result uint64
			if result, m.failure = h(name, m.memory(), words(params)); m.failure != nil {
				return nil, wasmtime.NewTrap("ended")
			}
			return values(signature.Results(), result), nil
		}))
	}
	if m.instance, err = wasmtime.NewInstance(m.store, module, imports); err != nil {
		t.Fatal(err)
	}
	return m
}

func words(values []wasmtime.Val) (words []uint64) {
	for _, v := range values {
		if v.Kind() == wasmtime.KindI64 {
			words = append(words, uint64(v.I64()))
		} else {
			words = append(words, uint64(uint32(v.I32())))
		}
	}
	return words
}

func values(types []*wasmtime.ValType, words ...uint64) (values []wasmtime.Val) {
	for i, t := range types {
		if t.Kind() == wasmtime.KindI64 {
			values = append(values, wasmtime.ValI64(int64(words[i])))
		} else {
			values = append(values, wasmtime.ValI32(int32(words[i])))
		}
	}
	return values
}

func (m *wasmtimeMachine) call(name string, args ...uint64) ([]uint64, string) {
	f := m.instance.GetFunc(m.store, name)
	var params []any
	for _, v := range values(f.Type(m.store).Params(), args...) {
		params = append(params, v)
	}
	m.failure = nil
	result, err := f.Call(m.store, params...)
	switch {
	case m.failure != nil:
		return nil, m.failure.Error()
	case err != nil:
		return nil, reasonOf(err)
	}
	switch result := result.(type) {
	case int64:
		return []uint64{uint64(result)}, ""
	case []wasmtime.Val:
		return words(result), ""
	}
	return nil, ""
}

func (m *wasmtimeMachine) memory() []byte {
	return m.instance.GetExport(m.store, "memory").Memory().UnsafeData(m.store)
}

func (m *wasmtimeMachine) close() { m.store.Close() }
