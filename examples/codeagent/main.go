// Command codeagent has a scripted model answer one question over a catalog of
// 1,000 patterns, first by calling a tool for each page and then with one script.
// It prints how many bytes reached the model each way.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/wasmtool/wasmtool/adapter/functions"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/config"
	"github.com/wasmtool/wasmtool/registry"
)

const question = "Which service has logged the most lines?"

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	patterns, err := sampleCatalog(ctx)
	if err != nil {
		return err
	}
	host, err := config.Open(ctx, "wasmtool.yaml", config.Options{Adjust: func(opts *registry.Options) error {
		opts.Catalog = patterns
		return nil
	}})
	if err != nil {
		return err
	}
	defer func() { _ = host.Close() }()

	report := question + "\n"
	for _, way := range []struct {
		name, tool string
		model      model
	}{{"Without code mode", "catalog", pagingModel}, {"With code mode", "code", scriptingModel}} {
		offered, err := functions.New(ctx, host.Registry(), way.tool)
		if err != nil {
			return err
		}
		answer, calls, bytes, err := converse(ctx, way.model, offered)
		if err != nil {
			return err
		}
		report += fmt.Sprintf("%s: %s (%d calls; %d bytes reached the model)\n", way.name, answer, calls, bytes)
	}
	_, err = io.WriteString(out, report)
	return err
}

// converse is the agent's loop. It counts the tools' definitions and each reply once,
// though a real model is sent them again in every turn.
func converse(ctx context.Context, next model, offered *functions.Set) (answer string, calls, bytes int, err error) {
	definitions, err := offered.Definitions(functions.OpenAI)
	if err != nil {
		return "", 0, 0, err
	}
	bytes = len(definitions)
	var replies [][]byte
	for {
		turn, err := next(replies)
		if err != nil || turn.function == "" {
			return turn.answer, len(replies), bytes, err
		}
		// A real model would be sent a failure too, and try again.
		reply, err := offered.Call(ctx, turn.function, turn.arguments)
		if err != nil {
			return "", 0, 0, err
		}
		replies, bytes = append(replies, reply), bytes+len(reply)
	}
}

// sampleCatalog makes up patterns for seven services.
func sampleCatalog(ctx context.Context) (catalog.Reader, error) {
	services := []string{"auth", "billing", "gateway", "mailer", "orders", "search", "stock"}
	var lines []byte
	for n := range 1000 {
		lines = fmt.Appendf(lines, `{"id":"p%d","service":%q,"count":%d,"template":"step %[1]d of job <*> took <*> ms",`+
			`"first_seen":"2026-02-01T00:00:00Z","last_seen":"2026-03-01T00:00:00Z"}`+"\n", n, services[n%len(services)], 1+n*n%997)
	}
	dir, err := os.MkdirTemp("", "codeagent")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	file := filepath.Join(dir, "patterns.jsonl")
	if err := os.WriteFile(file, lines, 0o600); err != nil {
		return nil, err
	}
	return catalog.Load(ctx, file)
}
