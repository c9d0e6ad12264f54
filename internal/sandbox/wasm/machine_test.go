package wasm_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/engine"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// machine is an instance of a module, either as it was or rewritten.
type machine interface {
	// call returns an exported function's integer results, or the reason for its trap.
	call(name string, args ...uint64) (results []uint64, trap string)
	memory() []byte
	close()
}

// host serves every import. An error ends the call, and is the reason for its trap.
type host func(name string, memory []byte, args []uint64) (uint64, error)

// subject is an engine, with a way to run a module on it that owes nothing to our code.
type subject struct {
	engine   engine.Engine
	original func(t testing.TB, binary []byte, h host) machine
}

func parse(t testing.TB, binary []byte) *wasm.Module {
	t.Helper()
	m, err := wasm.Parse(binary)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// reasonOf reads the trap in an engine's error.
func reasonOf(err error) string {
	for _, known := range [][2]string{
		{"out of bounds memory", engine.MemoryOutOfBounds}, {"table access", engine.BadTableAccess},
		{"uninitialized element", engine.BadTableAccess}, {"type mismatch", engine.BadSignature},
		{"integer overflow", engine.IntegerOverflow}, {"divide by zero", engine.DivisionByZero},
		{"invalid conversion", engine.BadConversion}, {"unreachable", engine.Unreachable},
	} {
		if strings.Contains(err.Error(), known[0]) {
			return known[1]
		}
	}
	return err.Error()
}

const outOfFuel = "out of fuel"

// compiled is a rewritten module on an engine.
type compiled struct {
	program *wasm.Program
	module  engine.Module
}

func compile(t testing.TB, e engine.Engine, binary []byte) compiled {
	t.Helper()
	program := parse(t, binary).Rewrite()
	module, _, err := e.Compile(engine.Source{Binary: program.Binary, Imports: program.ImportSignatures()})
	if err != nil {
		t.Fatalf("%s refuses the rewritten module: %v", e.Name(), err)
	}
	t.Cleanup(module.Close)
	return compiled{program, module}
}

// metered is a machine that gives a rewritten module its fuel in slices.
type metered struct {
	program  *wasm.Program
	instance engine.Instance
	host     host

	slice, limit int64 // a limit of 0 is none
	fuel         int64 // used so far
	visits       int   // of the meter's hook
	refuseGrowth bool
	growths      [][2]uint64 // what the module asked for, and what it had
}

// instantiate runs nothing, not even the start function.
func (c compiled) instantiate(t testing.TB, h host, slice int64) *metered {
	t.Helper()
	m := &metered{program: c.program, host: h, slice: slice}
	var err error
	if m.instance, err = c.module.Instantiate(m, 256<<20); err != nil {
		t.Fatal(err)
	}
	c.program.InitMemory(m.memory())
	return m
}

func (m *metered) Import(n int, stack []uint64) error {
	switch n - len(m.program.Imports) {
	case wasm.HookMeter:
		meter := wasm.Meter(stack[0])
		m.visits++
		if m.limit > 0 && m.fuel+m.slice-meter.Fuel() > m.limit {
			return errors.New(outOfFuel)
		}
		if meter.StackFull() {
			return errors.New(engine.StackOverflow)
		}
		m.fuel += m.slice - meter.Fuel()
		stack[0] = uint64(meter.WithFuel(m.slice))
		return nil
	case wasm.HookGrow:
		m.growths = append(m.growths, [2]uint64(stack))
		if stack[0] = 1; m.refuseGrowth {
			stack[0] = 0
		}
		return nil
	}
	imported := m.program.Imports[n]
	result, err := m.host(imported.Name, m.memory(), stack[:len(imported.Signature.Params)])
	if imported.Signature.Results != "" {
		stack[0] = result
	}
	return err
}

func (m *metered) meter() wasm.Meter { return wasm.Meter(m.instance.Meter()) }

func (m *metered) invoke(export, results int, args ...uint64) ([]uint64, string) {
	stack := append(slices.Clone(args), make([]uint64, results)...)
	before := wasm.NewMeter(m.slice, wasm.StackLimit)
	m.instance.SetMeter(int64(before))
	err := m.instance.Call(export, stack)
	m.fuel += m.slice - m.meter().Fuel()
	switch {
	case err != nil:
		return nil, err.Error()
	case !m.meter().Tainted() && m.meter().WithFuel(m.slice) != before,
		m.meter().Tainted() && m.meter().WithFuel(m.slice) != before|1<<21:
		return nil, "it returned without giving back its stack"
	}
	return stack[:results], ""
}

func (m *metered) call(name string, args ...uint64) ([]uint64, string) {
	export, signature, _ := m.program.Export(name)
	return m.invoke(export, len(signature.Results), args...)
}

func (m *metered) start() (trap string) {
	if m.program.Start >= 0 {
		_, trap = m.invoke(m.program.Start, 0)
	}
	return trap
}

func (m *metered) memory() []byte { return m.instance.Memory() }

func (m *metered) close() { m.instance.Close() }
