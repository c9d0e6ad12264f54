// Package wasmtool only carries the sources of the guest SDKs, for the commands
// wasmtool new and wasmtool sdk. To run tools, import package registry; to write
// one in Go, sdk/go.
package wasmtool

import "embed"

// SDKSources holds the SDKs, with the package abi that Go's needs, under their
// paths in the repository. It lies here because go:embed cannot reach upwards.
// Which files it holds is no promise.
//
//go:embed LICENSE abi/*.go sdk/go
//go:embed sdk/rust/Cargo.toml sdk/rust/rustfmt.toml sdk/rust/src
//go:embed sdk/c/wasmtool.c sdk/c/wasmtool.h
//go:embed sdk/assemblyscript/*.ts sdk/assemblyscript/asconfig.json sdk/assemblyscript/*.js
//go:embed sdk/typescript/*.ts sdk/typescript/build.js sdk/typescript/package.json sdk/typescript/web
//go:embed sdk/python/tool.wit sdk/python/wasmtool/*.py sdk/python/wasmtool/py.typed
var SDKSources embed.FS
