// Package componentgen makes WebAssembly components for tests. A [Guest] is a core
// module with typed imports and exports, which is what most tests need. A [Builder]
// writes a component definition by definition, valid or not.
//
// It shares no code with the linker, so that the two cannot share a mistake.
package componentgen

import (
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	gen "github.com/wasmtool/wasmtool/internal/testing/wasmgen"
)

// Header begins every component.
const Header = "\x00asm\x0d\x00\x01\x00"

// Sort is an index space of a component, as the binary format spells it.
type Sort string

// The sorts.
const (
	CoreFunc     Sort = "\x00\x00"
	CoreTable    Sort = "\x00\x01"
	CoreMemory   Sort = "\x00\x02"
	CoreGlobal   Sort = "\x00\x03"
	CoreModule   Sort = "\x00\x11"
	CoreInstance Sort = "\x00\x12"
	Func         Sort = "\x01"
	Type         Sort = "\x03"
	Component    Sort = "\x04"
	Instance     Sort = "\x05"
)

// The sections of a component.
const (
	ModuleSection = iota + 1
	CoreInstanceSection
	CoreTypeSection
	ComponentSection
	InstanceSection
	AliasSection
	TypeSection
	CanonSection
	StartSection
	ImportSection
	ExportSection
)

// Item is a definition under a name: an argument, or an export of an instance.
type Item struct {
	Name  string
	Sort  Sort
	Index int
}

// Builder writes a component. Each method adds a definition and returns its index.
// The zero value is an empty component.
type Builder struct {
	content []byte
	counts  map[Sort]int
	types   map[*wit.Type]int
	// resources holds the type index of each resource that handles may name.
	resources map[string]int
	// declarations counts the entries of an instance type. It is nil in a component.
	declarations *int
}

// Bytes encodes the component.
func (b *Builder) Bytes() []byte { return gen.Cat(Header, b.content) }

// Define adds a definition that is already encoded, in a section of its own.
func (b *Builder) Define(section int, sort Sort, parts ...any) int {
	switch {
	case b.declarations != nil:
		*b.declarations++
		tag := map[int]int{TypeSection: 1, AliasSection: 2, ExportSection: 4}[section]
		b.content = append(b.content, gen.Cat(tag, gen.Cat(parts...))...)
	case section == ModuleSection || section == ComponentSection:
		b.content = append(b.content, gen.Section(section, parts...)...)
	default:
		b.content = append(b.content, gen.Section(section, 1, gen.Cat(parts...))...)
	}
	if b.counts == nil {
		b.counts = map[Sort]int{}
	}
	b.counts[sort]++
	return b.counts[sort] - 1
}

// Custom adds a custom section.
func (b *Builder) Custom(name string, parts ...any) {
	b.content = append(b.content, gen.Section(gen.CustomSection, gen.Sized(name), gen.Cat(parts...))...)
}

// Module adds a core module.
func (b *Builder) Module(binary []byte) int { return b.Define(ModuleSection, CoreModule, binary) }

// Component adds a nested component.
func (b *Builder) Component(binary []byte) int { return b.Define(ComponentSection, Component, binary) }

func vector[T any](entries []T, encode func(T) []byte) []byte {
	return gen.Cat(gen.U(len(entries)), gen.Each(len(entries), func(i int) []byte { return encode(entries[i]) }))
}

func coreItem(i Item) []byte { return gen.Cat(gen.Sized(i.Name), string(i.Sort[1:]), gen.U(i.Index)) }

func item(i Item) []byte { return gen.Cat(gen.Sized(i.Name), string(i.Sort), gen.U(i.Index)) }

// InstantiateModule adds a core instance. The arguments are core instances.
func (b *Builder) InstantiateModule(module int, arguments ...Item) int {
	return b.Define(CoreInstanceSection, CoreInstance, 0, gen.U(module), vector(arguments, coreItem))
}

// CoreInstance adds a core instance that only bundles other definitions.
func (b *Builder) CoreInstance(exports ...Item) int {
	return b.Define(CoreInstanceSection, CoreInstance, 1, vector(exports, coreItem))
}

// Instantiate adds an instance of a nested component.
func (b *Builder) Instantiate(component int, arguments ...Item) int {
	return b.Define(InstanceSection, Instance, 0, gen.U(component), vector(arguments, item))
}

// Instance adds an instance that only bundles other definitions.
func (b *Builder) Instance(exports ...Item) int {
	return b.Define(InstanceSection, Instance, 1, vector(exports, func(i Item) []byte { return gen.Cat(0, item(i)) }))
}

// CoreAlias takes an export of a core instance.
func (b *Builder) CoreAlias(sort Sort, instance int, name string) int {
	return b.Define(AliasSection, sort, string(sort), 1, gen.U(instance), gen.Sized(name))
}

// Alias takes an export of an instance.
func (b *Builder) Alias(sort Sort, instance int, name string) int {
	return b.Define(AliasSection, sort, string(sort), 0, gen.U(instance), gen.Sized(name))
}

// OuterAlias takes a definition from that many levels out.
func (b *Builder) OuterAlias(sort Sort, levels, index int) int {
	return b.Define(AliasSection, sort, string(sort), 2, gen.U(levels), gen.U(index))
}

// Import imports a function, an instance or a component of the type at that index.
func (b *Builder) Import(name string, sort Sort, typeIndex int) int {
	return b.Define(ImportSection, sort, 0, gen.Sized(name), string(sort), gen.U(typeIndex))
}

// Export exports a definition.
func (b *Builder) Export(name string, sort Sort, index int) int {
	return b.Define(ExportSection, sort, 0, item(Item{name, sort, index}), 0)
}

// Option is an encoded option of [Builder.Lift] or [Builder.Lower].
type Option []byte

// Encoding is the option that says how strings lie in memory.
func Encoding(encoding wit.Encoding) Option { return Option{byte(encoding)} }

// Memory is the option that names a core memory.
func Memory(index int) Option { return gen.Cat(3, gen.U(index)) }

// Realloc is the option that names the allocator.
func Realloc(function int) Option { return gen.Cat(4, gen.U(function)) }

// PostReturn is the option that names the function to run after an export.
func PostReturn(function int) Option { return gen.Cat(5, gen.U(function)) }

func option(o Option) []byte { return o }

// Lift makes a function of the type at that index from a core function.
func (b *Builder) Lift(coreFunction, typeIndex int, options ...Option) int {
	return b.Define(CanonSection, Func, 0, 0, gen.U(coreFunction), vector(options, option), gen.U(typeIndex))
}

// Lower makes a core function from a function.
func (b *Builder) Lower(function int, options ...Option) int {
	return b.Define(CanonSection, CoreFunc, 1, 0, gen.U(function), vector(options, option))
}

// Builtin is a core function that works on the handles of a resource.
type Builtin byte

// The builtins.
const (
	ResourceNew Builtin = iota + 2
	ResourceDrop
	ResourceRep
)

// Builtin adds one for the resource type at that index.
func (b *Builder) Builtin(builtin Builtin, resource int) int {
	return b.Define(CanonSection, CoreFunc, byte(builtin), gen.U(resource))
}
