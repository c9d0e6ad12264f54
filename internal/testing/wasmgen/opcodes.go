package wasmgen

// The opcodes and type codes that tests write by name.
const (
	Unreachable  = 0x00
	Nop          = 0x01
	Block        = 0x02
	Loop         = 0x03
	If           = 0x04
	Else         = 0x05
	End          = 0x0b
	Br           = 0x0c
	BrIf         = 0x0d
	BrTable      = 0x0e
	Return       = 0x0f
	Call         = 0x10
	CallIndirect = 0x11
	Drop         = 0x1a
	Select       = 0x1b
	SelectTyped  = 0x1c
	LocalGet     = 0x20
	LocalSet     = 0x21
	LocalTee     = 0x22
	GlobalGet    = 0x23
	GlobalSet    = 0x24
	TableGet     = 0x25
	TableSet     = 0x26
	I32Load      = 0x28
	I32Store     = 0x36
	MemorySize   = 0x3f
	MemoryGrow   = 0x40
	I32Const     = 0x41
	I64Const     = 0x42
	F32Const     = 0x43
	F64Const     = 0x44
	I32Eqz       = 0x45
	I32Add       = 0x6a
	I32Sub       = 0x6b
	I32Mul       = 0x6c
	I32DivS      = 0x6d
	I32And       = 0x71
	I32Or        = 0x72
	I32Xor       = 0x73
	I64Add       = 0x7c
	I64Mul       = 0x7e
	RefNull      = 0xd0
	RefIsNull    = 0xd1
	RefFunc      = 0xd2
	Misc         = 0xfc
	Vector       = 0xfd

	MemoryInit = "\xfc\x08"
	DataDrop   = "\xfc\x09"
	MemoryCopy = "\xfc\x0a"
	MemoryFill = "\xfc\x0b"
	TableInit  = "\xfc\x0c"
	ElemDrop   = "\xfc\x0d"
	TableCopy  = "\xfc\x0e"
	TableGrow  = "\xfc\x0f"
	TableSize  = "\xfc\x10"
	TableFill  = "\xfc\x11"

	Void    = 0x40
	I32     = 0x7f
	I64     = 0x7e
	FuncRef = 0x70
)
