//go:build !wasip1

package catalog

import "unsafe"

var importSearch, importMatch, importGet, importServices, importListServices func(unsafe.Pointer, uint32) uint32
