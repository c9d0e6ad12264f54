package inspect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/extism"
	"github.com/wasmtool/wasmtool/internal/text"
)

var conventionNames = map[string]string{
	convention.Native.Name:  "wasmtool (guest ABI version 1)",
	convention.Command.Name: "wasi-command (standard input and output)",
	extism.Kind.Name:        "extism (a plugin)",
	component.Name:          "component (WASI 0.2)",
}

// page is a report in the making. Every line goes through visible, so a module's
// text cannot start a line of its own.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	p.WriteString(strings.TrimRight(visible(fmt.Sprintf(format, args...)), " ") + "\n")
}

func (p *page) fact(label, value string) {
	if value != "" {
		p.line("%-12s %s", label, value)
	}
}

func (p *page) heading(title string) { p.WriteString("\n" + title + "\n") }

// visible also escapes the characters that a model reads and a person does not
// see, such as Unicode's tags and variation selectors.
func visible(s string) string {
	var shown strings.Builder
	for _, r := range text.Printable(s) {
		if unicode.IsPrint(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return shown.String()
}

// Text returns the report, apart from its Error, as lines that are safe on a terminal.
func (r *Report) Text() string {
	var p page
	p.fact("file", r.File)
	if r.SHA256 != "" {
		p.fact("size", text.Size(r.Size))
		p.fact("sha256", r.SHA256)
	}
	p.fact("convention", conventionNames[r.Convention])
	p.fact("name", strings.TrimSpace(r.Name+" "+r.Version))
	p.fact("description", r.Description)
	p.fact("memory", r.Memory.text())
	p.fact("reset", r.Reset.text())
	r.writeOperations(&p)
	r.writeReach(&p)
	if len(r.Warnings) > 0 {
		p.heading("Warnings")
	}
	for _, warning := range r.Warnings {
		p.line("  %s", warning)
	}
	if r.Config != "" {
		p.heading("A config for it")
	}
	for line := range strings.Lines(r.Config) {
		p.line("  %s", strings.TrimSuffix(line, "\n"))
	}
	return p.String()
}

func (m *Memory) text() string {
	if m == nil {
		return ""
	}
	words := text.Size(m.Initial) + " at first"
	if m.Snapshot > 0 {
		words += ", " + text.Size(m.Snapshot) + " as a call begins"
	}
	if m.Maximum > 0 {
		words += ", at most " + text.Size(m.Maximum)
	}
	return words
}

func (r *Reset) text() string {
	switch {
	case r == nil:
		return ""
	case r.Fast:
		return "fast: each call begins from a snapshot taken after start-up"
	}
	return "slow: " + r.Reason
}

func (r *Report) writeOperations(p *page) {
	if len(r.Operations) > 0 {
		p.heading("Operations")
	}
	for _, operation := range r.Operations {
		claim := ""
		if operation.ReadOnly {
			claim = " (read-only, it says)"
		}
		p.line("  %s%s", operation.Name, claim)
		for _, row := range [][2]string{
			{"about", operation.Description}, {"input", compact(operation.InputSchema)}, {"output", compact(operation.OutputSchema)},
		} {
			if row[1] != "" {
				p.line("    %-8s %s", row[0], row[1])
			}
		}
	}
}

func compact(schema []byte) string {
	var line bytes.Buffer
	if json.Compact(&line, schema) != nil {
		return string(schema)
	}
	return line.String()
}

func (r *Report) writeReach(p *page) {
	if r.Reach == nil {
		return
	}
	for _, part := range []struct {
		needsGrant bool
		title      string
	}{{true, "If you grant it, its imports can reach"}, {false, "With no grant, its imports can reach"}} {
		p.heading(part.title)
		length := p.Len()
		for _, reach := range r.Reach {
			if reach.NeedsGrant == part.needsGrant {
				p.line("  %-10s %s", reach.Kind, reach.Description)
				p.line("  %-10s by %s", "", reach.functionsText())
			}
		}
		if p.Len() == length {
			p.line("  nothing")
		}
	}
}

// functionsText cuts short the dozens of socket functions that an interpreter imports,
// which reach nothing and would bury the rest.
func (r *Reach) functionsText() string {
	const most = 4
	if r.Kind != "sockets" || len(r.Functions) <= most {
		return strings.Join(r.Functions, ", ")
	}
	return fmt.Sprintf("%s and %d more", r.Functions[0], len(r.Functions)-1)
}
