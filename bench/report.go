package main

import (
	"fmt"
	"strconv"
)

// row sets one of our figures beside a peer's. Smaller is better in both.
type row struct {
	work, beside string
	ours, peer   figure
	// chart is the row's label in the chart, if it is drawn.
	chart string
}

func printHeader(title string) {
	fmt.Printf("\n### %s\n\n| Work | wasmtool | Beside | | Ratio |\n|---|---|---|---|---|\n", title)
}

func (r row) print() {
	fmt.Printf("| %s | %s | %s | %s | %s |\n", r.work, r.ours, r.beside, r.peer, r.ratio())
}

func (r row) ratio() string {
	switch ours, peer := r.ours.median, r.peer.median; {
	case r.peer.show == nil:
		return ""
	case ours <= peer:
		return threeDigits(peer/ours) + "× better"
	default:
		return threeDigits(ours/peer) + "× as much"
	}
}

func (f figure) String() string {
	if f.show == nil {
		return ""
	}
	text := f.show(f.median)
	if f.spread > 0 {
		text += fmt.Sprintf(" ±%.0f%%", 100*f.spread)
	}
	if f.p99 > 0 {
		text += " (" + f.show(f.p99) + ")"
	}
	return text
}

func threeDigits(value float64) string {
	switch {
	case value >= 100:
		return strconv.FormatFloat(value, 'f', 0, 64)
	case value >= 10:
		return strconv.FormatFloat(value, 'f', 1, 64)
	}
	return strconv.FormatFloat(value, 'f', 2, 64)
}

func showTime(seconds float64) string {
	switch {
	case seconds >= 1:
		return threeDigits(seconds) + " s"
	case seconds >= 1e-3:
		return threeDigits(seconds*1e3) + " ms"
	}
	return threeDigits(seconds*1e6) + " µs"
}

func showBytes(bytes float64) string {
	if bytes >= 1<<20 {
		return threeDigits(bytes/(1<<20)) + " MiB"
	}
	return threeDigits(bytes/(1<<10)) + " KiB"
}
