package catalog

import "unsafe"

//go:wasmimport wasmtool_v1 catalog.search
func importSearch(request unsafe.Pointer, size uint32) uint32

//go:wasmimport wasmtool_v1 catalog.get
func importGet(request unsafe.Pointer, size uint32) uint32

//go:wasmimport wasmtool_v1 catalog.services
func importServices(request unsafe.Pointer, size uint32) uint32

//go:wasmimport wasmtool_v1 catalog.match
func importMatch(request unsafe.Pointer, size uint32) uint32

//go:wasmimport wasmtool_v1 catalog.list_services
func importListServices(request unsafe.Pointer, size uint32) uint32
