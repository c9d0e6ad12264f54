package main

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/registry"
)

// auditFlags holds the flags that record calls, and the file once it is open.
type auditFlags struct {
	path             string
	arguments, trace bool
	given            func(flag string) bool
	words            func() []string // the command's arguments
	file             *auditFile
}

// addAuditFlags gives a command the flags that record calls.
func addAuditFlags(cmd *cobra.Command, f *auditFlags) {
	flags := cmd.Flags()
	flags.StringVar(&f.path, "audit", "", "append a line of JSON for each call to `FILE`")
	flags.BoolVar(&f.arguments, "audit-args", false, "put each call's arguments and error message in --audit and --trace")
	flags.BoolVar(&f.trace, "trace", false, "show each call, host function and refusal on standard error as it happens")
	f.given, f.words = flags.Changed, flags.Args
}

// apply makes a registry of these options record its calls. Inputs are the
// setup's files, which a slip must not append to. The audit file is opened
// once, so apply may be called again for each reload, one at a time.
func (f *auditFlags) apply(ui *console, opts *registry.Options, inputs ...string) error {
	var handlers []slog.Handler
	switch {
	case f.path != "" && f.path != "-":
		err := f.checkPath(opts.Tools, inputs)
		if err == nil && f.file == nil {
			f.file, err = openAuditFile(ui, f.path)
		}
		if err != nil {
			return fmt.Errorf("--audit: %w", err)
		}
		handlers = append(handlers, slog.NewJSONHandler(f.file, &slog.HandlerOptions{ReplaceAttr: timeInUTC}))
	case f.given != nil && f.given("audit"): // as -, or by a variable that is not set
		return errors.New("--audit needs a file, such as audit.jsonl or /dev/stderr")
	case f.arguments && !f.trace:
		return errors.New("--audit-args needs --audit FILE or --trace")
	}
	if f.trace {
		handlers = append(handlers, slog.NewTextHandler(traceWriter{ui}, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: forTrace}))
	}
	if handlers != nil {
		opts.Audit, opts.AuditArguments = slog.New(slog.NewMultiHandler(handlers...)), f.arguments
	}
	return nil
}

func (f *auditFlags) checkPath(tools map[string]registry.ToolSpec, inputs []string) error {
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		for _, mount := range tools[name].Grants.Files {
			if !mount.Write {
				inputs = append(slices.Clip(inputs), mount.Path) // it may be a single file
				continue
			}
			if err := rule.OutOfReach(mount.Path, "the audit file", f.path); err != nil {
				return fmt.Errorf("tool %q: %w", name, err)
			}
		}
	}
	if audit, err := os.Stat(f.path); err == nil && f.isInput(audit, inputs) {
		return fmt.Errorf("%q is the config, the catalog, a module or another file that is read; give the audit a file of its own", f.path)
	}
	return nil
}

// isInput reports whether a file is one of the setup's, an @FILE or standard input.
func (f *auditFlags) isInput(file os.FileInfo, inputs []string) bool {
	for _, word := range f.words() {
		if path, isFile := strings.CutPrefix(word, "@"); isFile && isFileAt(path, file) {
			return true
		}
	}
	if stdin, err := os.Stdin.Stat(); err == nil && stdin.Mode().IsRegular() && os.SameFile(stdin, file) {
		return true
	}
	return slices.ContainsFunc(inputs, func(path string) bool { return isFileAt(path, file) })
}

// lost reports whether the latest record could not be written.
func (f *auditFlags) lost() bool { return f.file != nil && f.file.failing.Load() }

// close follows the closing of the last registry.
func (f *auditFlags) close() {
	if f.file != nil {
		f.file.close()
	}
}

func timeInUTC(_ []string, a slog.Attr) slog.Attr {
	if a.Key == slog.TimeKey {
		a.Value = slog.TimeValue(a.Value.Time().UTC())
	}
	return a
}

// forTrace leaves out what a person watching has no use for.
func forTrace(_ []string, a slog.Attr) slog.Attr {
	switch a.Key {
	case slog.TimeKey, slog.LevelKey, "version":
		return slog.Attr{}
	}
	return a
}

// traceWriter shows the lines of a text handler, which quotes a guest's words.
type traceWriter struct{ ui *console }

func (w traceWriter) Write(line []byte) (int, error) {
	w.ui.say("trace: " + strings.TrimPrefix(string(line), slog.MessageKey+"="))
	return len(line), nil
}
