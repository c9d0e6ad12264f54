package linker

import "github.com/wasmtool/wasmtool/internal/sandbox/wit"

// sort names an index space. The first four are numbered as the kinds of a wasm.Extern.
type sort uint8

const (
	sortCoreFunc sort = iota
	sortCoreTable
	sortCoreMemory
	sortCoreGlobal
	sortCoreType
	sortCoreModule
	sortCoreInstance
	sortFunc
	sortType
	sortComponent
	sortInstance
	sortCount
)

func (s sort) String() string {
	return [...]string{
		"core function", "core table", "core memory", "core global", "core type", "core module", "core instance",
		"function", "type", "component", "instance",
	}[s]
}

// definition is an entry of a component, or a declaration in the type of an instance.
// Its indices have not been checked.
type definition struct {
	offset int // in the file
	cost   int // in steps, without that of the definitions inside it
	form   any // one of the types below
}

// reference is an index in one of the spaces, under a name where it needs one.
type reference struct {
	name  string
	sort  sort
	index uint32
}

type (
	// coreModule is also the value that it defines.
	coreModule struct {
		binary       []byte
		offset       int
		instantiated bool
	}
	// coreType is the type of a core function or module. Nothing needs its content,
	// since a module's imports are checked against what it is really given.
	coreType struct{}

	nestedComponent struct{ definitions []definition }
	// instantiation makes an instance of a core module or a component.
	instantiation struct {
		of        reference
		arguments []reference
	}
	// bundle makes an instance, core or not, from existing definitions.
	bundle struct {
		sort    sort
		exports []reference
	}

	exportAlias struct {
		instance reference
		sort     sort
		name     string
	}
	outerAlias struct {
		levels uint32
		target reference
	}

	// externType describes an import or export: by the index of a type, or as any resource.
	externType struct {
		sort        sort
		index       uint32
		anyResource bool
	}
	// declaration is an import of a component, or an export in the type of an instance.
	declaration struct {
		name string
		of   externType
	}
	export struct {
		reference
		as *externType // nil if it keeps its own type
	}

	lift struct {
		coreFunc, funcType uint32
		options            optionIndices
	}
	lower struct {
		function uint32
		options  optionIndices
	}
	// builtin is resource.new, resource.rep or resource.drop.
	builtin struct {
		role     wit.Role
		resource uint32
	}
)

// optionIndices holds the options of a lift or a lower. Those not given are nil.
type optionIndices struct {
	encoding                    wit.Encoding
	memory, realloc, postReturn *uint32
}

// typeRef is the index of a type or, if negative, a primitive type or noType.
type typeRef int64

// noType stands for an absent payload or result. The primitives run from -1, for
// bool, to -13, for string.
const noType typeRef = -64

type (
	fieldSyntax struct {
		name string
		of   typeRef
	}
	// valueSyntax defines a value type. Its elem is that of a list, or the resource of a handle.
	valueSyntax struct {
		kind   wit.Kind
		elem   typeRef
		fields []fieldSyntax
	}
	funcSyntax struct {
		params []fieldSyntax
		result typeRef
	}
	resourceSyntax struct{ destructor *uint32 }
	instanceSyntax struct{ declarations []definition }
	// componentSyntax is the type of a component. As for coreType, nothing needs its content.
	componentSyntax struct{}
)
