// Package npmversions has no Go code. The example is tool.ts, which its test builds and runs.
package npmversions
