// Package infobox has no Go code. The example is tool.py, which its test builds and runs.
package infobox
