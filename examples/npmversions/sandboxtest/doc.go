// Package sandboxtest builds and runs the example above it. It lies apart because
// wasmtool build would take a folder with Go files for a Go project.
package sandboxtest
