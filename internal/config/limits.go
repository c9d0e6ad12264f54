package config

import (
	"fmt"

	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/registry"
)

func limitsTable(l *registry.Limits) table {
	size, count := scalar(parseSize), scalar(parseCount[int])
	return table{
		"timeout":    into(&l.Timeout, scalar(parseDuration)),
		"memory":     into(&l.Memory, size),
		"fuel":       into(&l.Fuel, scalar(parseCount[int64])),
		"input":      into(&l.Input, size),
		"output":     into(&l.Output, size),
		"message":    into(&l.Message, size),
		"logs":       into(&l.Logs, size),
		"module":     into(&l.Module, size),
		"fileWrite":  into(&l.FileWrite, size),
		"jsonDepth":  into(&l.JSONDepth, scalar(parseDepth)),
		"jsonValues": into(&l.JSONValues, count),
		"openFiles":  into(&l.OpenFiles, count),
	}
}

func parseDepth(s string) (int, error) {
	depth, err := parseCount[int](s)
	if depth > rule.MaxJSONDepth {
		return 0, fmt.Errorf("%d is too deep; write at most %d", depth, rule.MaxJSONDepth)
	}
	return depth, err
}

func budgetTable(b *registry.Budget) table {
	return table{
		"calls":  into(&b.Calls, scalar(parseCount[int])),
		"memory": into(&b.Memory, scalar(parseSize)),
		"queue":  into(&b.Queue, scalar(parseCount[int])),
		"wait":   into(&b.Wait, scalar(parseDuration)),
	}
}
