package main

import (
	"fmt"
	"strings"

	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/runtime"
)

// maxShownRefusals keeps a tool that is refused in a loop from flooding standard error.
const maxShownRefusals = 20

// watchCall returns what shows one call's events. A trace has the refusals already.
func watchCall(ui *console, tool string, traced bool) func(registry.Event) {
	var refusals int
	return func(e registry.Event) {
		if e.Kind == runtime.EventRefusal {
			switch refusals++; {
			case traced || refusals > maxShownRefusals+1:
				return
			case refusals > maxShownRefusals:
				e.Message = "further refusals are not shown"
			}
		}
		showEvent(ui, tool, e)
	}
}

// showEvent puts what happens during a call on standard error. A tool's words
// follow its name in brackets, so they are never taken for ours.
func showEvent(ui *console, tool string, e registry.Event) {
	switch e.Kind {
	case runtime.EventCompile:
		ui.showStatus("compiling " + tool + " for its first use")
	case runtime.EventCompiled:
		ui.hideStatus()
	case runtime.EventWarning:
		ui.say("wasmtool: warning: " + e.Message)
	case runtime.EventLog:
		if e.Level != "" {
			e.Message = e.Level + ": " + e.Message
		}
		ui.say("[" + tool + "] " + e.Message)
	case runtime.EventProgress:
		line := "[" + tool + "] " + progressText(e)
		if ui.errIsTerminal {
			ui.showStatus(line)
		} else {
			ui.say(line)
		}
	case runtime.EventRefusal:
		ui.say("wasmtool: refused " + tool + ": " + e.Message)
	}
}

func progressText(e registry.Event) string {
	amount := fmt.Sprintf("%.12g", e.Progress)
	if e.Total > 0 {
		amount += fmt.Sprintf("/%.12g", e.Total)
	}
	return strings.TrimSpace("progress: " + amount + " " + e.Message)
}
