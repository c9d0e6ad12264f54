// Package esbuild has no code. The example is wasmtool.yaml, which its test runs.
package esbuild
