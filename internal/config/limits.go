package config

import (
	"fmt"

	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
	"github.com/wasmtool/wasmtool/registry"
)

func limitsTable(l *registry.Limits) yamlnode.Fields {
	size, count := yamlnode.Scalar(parseSize), yamlnode.Scalar(parseCount[int])
	return yamlnode.Fields{
		"timeout":    yamlnode.Into(&l.Timeout, yamlnode.Scalar(parseDuration)),
		"memory":     yamlnode.Into(&l.Memory, size),
		"fuel":       yamlnode.Into(&l.Fuel, yamlnode.Scalar(parseCount[int64])),
		"input":      yamlnode.Into(&l.Input, size),
		"output":     yamlnode.Into(&l.Output, size),
		"message":    yamlnode.Into(&l.Message, size),
		"logs":       yamlnode.Into(&l.Logs, size),
		"module":     yamlnode.Into(&l.Module, size),
		"fileWrite":  yamlnode.Into(&l.FileWrite, size),
		"jsonDepth":  yamlnode.Into(&l.JSONDepth, yamlnode.Scalar(parseDepth)),
		"jsonValues": yamlnode.Into(&l.JSONValues, count),
		"openFiles":  yamlnode.Into(&l.OpenFiles, count),
	}
}

func parseDepth(s string) (int, error) {
	depth, err := parseCount[int](s)
	if depth > rule.MaxJSONDepth {
		return 0, fmt.Errorf("%d is too deep; write at most %d", depth, rule.MaxJSONDepth)
	}
	return depth, err
}

func budgetTable(b *registry.Budget) yamlnode.Fields {
	return yamlnode.Fields{
		"calls":  yamlnode.Into(&b.Calls, yamlnode.Scalar(parseCount[int])),
		"memory": yamlnode.Into(&b.Memory, yamlnode.Scalar(parseSize)),
		"queue":  yamlnode.Into(&b.Queue, yamlnode.Scalar(parseCount[int])),
		"wait":   yamlnode.Into(&b.Wait, yamlnode.Scalar(parseDuration)),
	}
}
