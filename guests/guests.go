// Package guests embeds the built-in tools as WebAssembly modules.
//
// Their sources are the folders native and catalog. After changing those, the Go
// SDK or package abi, run go generate ./guests; a test fails until you have.
package guests

import _ "embed"

//go:generate go run ./internal/rebuild

var (
	//go:embed native.wasm
	native []byte
	//go:embed catalog.wasm
	catalog []byte
)

// Native returns the module with the operations echo and identity. The bytes
// are shared and must not be changed.
func Native() []byte { return native }

// Catalog returns the module with the operations pattern_search, pattern_match,
// pattern_history, describe_service and list_services. The bytes are shared and
// must not be changed.
func Catalog() []byte { return catalog }
