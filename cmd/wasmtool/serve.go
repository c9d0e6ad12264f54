package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"runtime/debug"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/adapter/mcpserver"
	"github.com/wasmtool/wasmtool/config/oidc"
	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/config/reload"
	"github.com/wasmtool/wasmtool/internal/resultview"
	"github.com/wasmtool/wasmtool/internal/text"
)

type serveFlags struct {
	host       config.Flags
	audit      auditFlags
	http       httpFlags
	caller     callerFlag
	maxRequest string
	nameLength nameLengthFlag
	maxResult  string
	verbose    bool
}

func newServeCommand(ui *console) *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the tools over MCP",
		Long: `Serve the tools over the Model Context Protocol: on standard input and output,
or over streamable HTTP with --http.

A change to the config, a module or the catalog takes effect without a restart.`,
		Example: `  wasmtool serve --config wasmtool.yaml
  wasmtool serve --catalog patterns.json --http 8080
  wasmtool serve --config wasmtool.yaml --http 0.0.0.0:8080 --token-file token`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return serve(cmd, ui, &f) },
	}
	addHostFlags(cmd, &f.host)
	f.caller.addTo(cmd)
	addHTTPFlags(cmd, &f.http)
	cmd.Flags().StringVar(&f.maxRequest, "max-request", "", "refuse a message from a client over this `SIZE` (default 17MiB)")
	cmd.Flags().StringVar(&f.maxResult, "max-result", "", "cut a result to this `SIZE`, and tell the model what is missing")
	f.nameLength.addTo(cmd)
	cmd.Flags().BoolVar(&f.verbose, "verbose", false, "show what the tools log on standard error too")
	addAuditFlags(cmd, &f.audit)
	return cmd
}

func serve(cmd *cobra.Command, ui *console, f *serveFlags) error {
	ctx := cmd.Context()
	opts, err := f.serverOptions(cmd, ui)
	if err != nil {
		return err
	}
	endpoint, err := f.http.endpoint(cmd)
	if err != nil {
		return err
	}
	if endpoint != nil && f.caller != "" {
		return errors.New("--caller does not go with --http, where each request's token says who is calling")
	}
	if endpoint == nil && isProtocolStream(f.audit.path) {
		return errors.New("--audit: that is standard output, which carries the protocol; name a file, or /dev/stderr")
	}
	wiring := newWiring(ui)
	wiring.Login, wiring.Verifier = endpoint != nil, &oidc.Verifier{}
	spans, flush := exportSpans(ctx, ui)
	defer flush()
	host, err := openSource(ctx, reload.Source{Flags: f.host, Wiring: wiring, Adjust: func(setup *config.Setup) error {
		if err := endpoint.keepTokenFrom(setup.Options.Tools); err != nil {
			return err
		}
		setup.Options.Trace = spans
		return f.audit.apply(ui, &setup.Options, append(setup.Files(), f.http.tokenFile)...)
	}})
	if err != nil {
		return err
	}
	if err := endpoint.checkGuarded(host.Registry().Login()); err != nil {
		return err
	}
	// Nothing is closed on the way out. Every answer and audit record is out by
	// then, and closing would wait for a compile, which cannot be stopped.
	server := mcpserver.New(host.Registry(), opts)
	go freeMemoryOnceLoaded(ctx, host)
	report := reloadReporter(host, opts.Logger, opts.Metrics)
	host.Watch(ctx, server.Swap, func(refusal error) {
		report(refusal)
		go freeMemoryOnceLoaded(ctx, host)
	})
	if endpoint != nil {
		return endpoint.serve(ctx, server, host.Registry().Login() != nil, opts.Logger)
	}
	asCaller, err := f.caller.apply(ctx, host)
	if err != nil {
		return err
	}
	if f.caller == "" && host.Options().Roles != nil {
		opts.Logger.Warn("the config has roles, so without --caller no tool is listed or called")
	}
	return serveStdio(asCaller, ui, server)
}

// freeMemoryOnceLoaded returns what loading the modules left behind, which Go would
// keep for minutes in a server that then sits idle.
func freeMemoryOnceLoaded(ctx context.Context, host *reload.Host) {
	_, _ = host.Registry().Operations(ctx) // the server reports the failures
	host.CompressModules()
	debug.FreeOSMemory()
}

func (f *serveFlags) serverOptions(cmd *cobra.Command, ui *console) (opts mcpserver.Options, err error) {
	level := slog.LevelInfo
	if f.verbose {
		level = slog.LevelDebug
	}
	opts.Logger = slog.New(slog.NewTextHandler(logWriter{ui}, &slog.HandlerOptions{Level: level, ReplaceAttr: timeInUTC}))
	opts.Version, _, _ = strings.Cut(cmd.Root().Version, " ")
	opts.MaxNameLength = int(f.nameLength)
	opts.Metrics = prometheus.NewRegistry()
	if f.maxRequest != "" {
		if opts.MaxRequestBytes, err = text.ParseSize(f.maxRequest); err == nil && opts.MaxRequestBytes < 1<<10 {
			err = errors.New("no client can work with less than 1KiB")
		}
		if err != nil {
			return opts, fmt.Errorf("--max-request: %w", err)
		}
	}
	if f.maxResult != "" {
		size, err := text.ParseSize(f.maxResult)
		if err == nil && size < resultview.MinLimit {
			err = errors.New("less than 1KiB leaves no room for a result")
		}
		if err != nil {
			return opts, fmt.Errorf("--max-result: %w", err)
		}
		opts.MaxResultBytes = int(min(size, math.MaxInt32))
	}
	return opts, nil
}

// isProtocolStream is false for a terminal or /dev/null, where no client reads.
func isProtocolStream(path string) bool {
	out, err := os.Stdout.Stat()
	return err == nil && out.Mode()&os.ModeCharDevice == 0 && isFileAt(path, out)
}

func serveStdio(ctx context.Context, ui *console, server *mcpserver.Server) error {
	if ui.inIsTerminal {
		ui.say("wasmtool: waiting for an MCP client on standard input; Ctrl-C stops, and --http serves a port")
	}
	err := server.ServeStdio(ctx, ui.in, os.Stdout)
	if err == nil || isClosedPipe(err) {
		return nil
	}
	ui.say("wasmtool: the connection to the client failed: " + err.Error())
	return exitFailed
}

// reloadReporter returns what logs and counts each change, applied or refused.
func reloadReporter(host *reload.Host, log *slog.Logger, metrics *prometheus.Registry) func(error) {
	reloads := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "wasmtool_reloads_total", Help: "Changes to the config, a module or the catalog, by result.",
	}, []string{"result"})
	metrics.MustRegister(reloads)
	results := map[bool]prometheus.Counter{true: reloads.WithLabelValues("applied"), false: reloads.WithLabelValues("refused")}
	return func(err error) {
		host.Log(log, err)
		results[err == nil].Inc()
	}
}

// logWriter puts a text handler's lines on standard error.
type logWriter struct{ ui *console }

func (w logWriter) Write(line []byte) (int, error) {
	w.ui.say(string(line))
	return len(line), nil
}
