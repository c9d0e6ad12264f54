package tools

import "unsafe"

//go:wasmimport wasmtool_v1 tools.call
func importCall(request unsafe.Pointer, size uint32) uint32

//go:wasmimport wasmtool_v1 tools.call_many
func importCallMany(request unsafe.Pointer, size uint32) uint32

//go:wasmimport wasmtool_v1 tools.list
func importList(request unsafe.Pointer, size uint32) uint32
