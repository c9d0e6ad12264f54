package main

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/internal/cli/scaffold"
	"github.com/wasmtool/wasmtool/internal/cli/toolchain"
	"github.com/wasmtool/wasmtool/internal/text"
)

func newNewCommand(ui *console) *cobra.Command {
	var languageName string
	cmd := &cobra.Command{
		Use:   "new DIR",
		Short: "Start a tool's project",
		Long: `Start a tool's project: a greet operation, its tests, a README and a copy of the SDK.

The tool is named after DIR, which may exist. If any of the files does too,
nothing is written.`,
		Example:           "  wasmtool new hello --lang go\n  wasmtool new . --lang rust",
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return usageError(cmd, "", "new takes one folder, as in: wasmtool new hello --lang go")
			}
			return runNew(ui, args[0], languageName)
		},
	}
	addLanguageFlag(cmd, &languageName, string(toolchain.Go), "write the tool in this `LANGUAGE`: ")
	return cmd
}

func addLanguageFlag(cmd *cobra.Command, name *string, fallback, usage string) {
	cmd.Flags().StringVar(name, "lang", fallback, usage+strings.Join(toolchain.Languages, ", "))
	completeFlag(cmd, "lang", cobra.FixedCompletions(toolchain.Languages, cobra.ShellCompDirectiveNoFileComp))
}

func runNew(ui *console, dir, languageName string) error {
	language, err := toolchain.ParseLanguage(languageName)
	if err != nil {
		return err
	}
	project, err := scaffold.Create(dir, language)
	if err != nil {
		return err
	}
	ui.printf("Wrote the tool %s. Its code is in %s. Next:\n\n", project.Name, text.Printable(filepath.Join(dir, project.Source)))
	ui.printf("  wasmtool build %s -o %s.wasm\n", shellPath(dir), project.Name)
	ui.printf(`  wasmtool call tool.%[1]s.greet '{"name":"Ada"}' --module %[1]s=%[1]s.wasm`+"\n", project.Name)
	ui.printf("  wasmtool test %s %s.wasm\n", shellPath(dir), project.Name)
	return ui.flush()
}

var needsNoQuotes = regexp.MustCompile(`^[\w./-]+$`)

// shellPath writes a path so that it can be pasted as one argument.
func shellPath(path string) string {
	if path = text.Printable(filepath.ToSlash(path)); strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if needsNoQuotes.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
