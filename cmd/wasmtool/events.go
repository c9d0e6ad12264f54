package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/runtime"
)

// maxKeptRefusals bounds what is kept of a tool that is refused in a loop.
const maxKeptRefusals = 100

// callWatcher shows one call's events. Programs probe for many files that they do
// not need, so refusals get one line between them, when the call has ended.
type callWatcher struct {
	ui       *console
	tool     string
	traced   bool     // a trace shows each refusal already
	refusals []string // the latest that differ
	refused  int
}

func (w *callWatcher) hear(e registry.Event) {
	switch {
	case e.Kind != runtime.EventRefusal:
		showEvent(w.ui, w.tool, e)
	case !w.traced && !slices.Contains(w.refusals, e.Message):
		w.refused++
		w.refusals = append(w.refusals[max(0, len(w.refusals)-maxKeptRefusals):], e.Message)
	}
}

// end shows the refusal that the call's failure gives as its cause, or else the latest.
func (w *callWatcher) end(failure error) {
	if w.refused == 0 {
		return
	}
	shown := w.refusals[len(w.refusals)-1]
	if i := slices.IndexFunc(w.refusals, func(r string) bool { return failure != nil && strings.Contains(failure.Error(), r) }); i >= 0 {
		shown = w.refusals[i]
	}
	if w.refused > 1 {
		shown += fmt.Sprintf(" (and %d more, which --trace shows)", w.refused-1)
	}
	w.ui.say("wasmtool: refused " + w.tool + ": " + shown)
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
	}
}

func progressText(e registry.Event) string {
	amount := fmt.Sprintf("%.12g", e.Progress)
	if e.Total > 0 {
		amount += fmt.Sprintf("/%.12g", e.Total)
	}
	return strings.TrimSpace("progress: " + amount + " " + e.Message)
}
