package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
)

const (
	chartWidth = 900
	labelWidth = 270
	barsWidth  = 400
	rowHeight  = 46
	chartTop   = 62
	decades    = 3
)

// drawChart draws how many times better each charted row is, on a logarithmic
// scale. A row that we lose points left, in another colour.
func drawChart(rows []row) []byte {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.chart == "" })
	bottom := chartTop + rowHeight*len(rows)
	x := func(ratio float64) float64 {
		return labelWidth + barsWidth*(max(math.Log10(ratio), -1.5)+1.5)/(decades+1.5)
	}

	var svg bytes.Buffer
	text := func(x float64, y int, attributes, content string) {
		fmt.Fprintf(&svg, `<text x="%.0f" y="%d" %s>%s</text>`+"\n", x, y, attributes, html.EscapeString(content))
	}
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" role="img" font-family="sans-serif" font-size="13" fill="#1f2328">`+"\n", chartWidth, bottom+34)
	svg.WriteString("<title>wasmtool beside its peers</title>\n" + `<rect width="100%" height="100%" rx="6" fill="#fff"/>` + "\n")
	text(20, 28, `font-size="16" font-weight="bold"`, "How many times better wasmtool is, with every limit on")
	text(20, 46, `fill="#59636e"`, "Ratio of medians in one run, logarithmic scale")
	for decade := -1; decade <= decades; decade++ {
		ratio := math.Pow10(decade)
		fmt.Fprintf(&svg, `<path d="M%.0f %dV%d" stroke="#e1e6eb"/>`+"\n", x(ratio), chartTop, bottom)
		text(x(ratio), bottom+18, `text-anchor="middle" fill="#59636e"`, fmt.Sprintf("%g×", ratio))
	}
	for n, r := range rows {
		y, ratio, colour := chartTop+rowHeight*n, r.peer.median/r.ours.median, "#0969da"
		if ratio < 1 {
			colour = "#cf222e"
		}
		text(20, y+20, `font-weight="bold"`, r.chart)
		text(20, y+36, `fill="#59636e"`, "beside "+r.beside)
		fmt.Fprintf(&svg, `<rect x="%.0f" y="%d" width="%.0f" height="22" fill="%s"/>`+"\n", min(x(1), x(ratio)), y+12, math.Abs(x(ratio)-x(1)), colour)
		after := max(x(1), x(ratio)) + 8
		text(after, y+28, `font-weight="bold"`, threeDigits(ratio)+"×")
		text(after+50, y+28, `fill="#59636e"`, r.ours.show(r.ours.median)+" against "+r.peer.show(r.peer.median))
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
