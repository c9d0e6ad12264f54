//go:build !wasip1

package tools

import "unsafe"

var importCall, importCallMany, importList func(unsafe.Pointer, uint32) uint32
