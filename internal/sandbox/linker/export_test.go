package linker

import gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"

// Merges lends those programs to the tests that need the runtime, which imports this package.
var Merges = merges

// Crashing returns a program whose "run", which has no name, calls "lib::crash", which traps.
func Crashing() []byte {
	const functionNames = 1
	library := gen.Cat(lib(func(m *gen.Module) { m.Export("crash", m.Add(gives32, "", gen.Unreachable)) }),
		gen.Section(gen.CustomSection, gen.Sized("name"), gen.Section(functionNames, 1, 1, gen.Sized("lib::crash"))))
	return program(library, func(m *gen.Module) {
		imports(m, "crash", funcKind, m.TypeIndex(gives32))
		run(m, gen.Call, 0)
	})
}
