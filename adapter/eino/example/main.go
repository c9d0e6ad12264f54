// Example runs an Eino agent that answers a question from a pattern catalog,
// through the sandbox. Its model is a script, so it needs no key and no network.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/model"

	"github.com/wasmtool/wasmtool/adapter/eino"
	"github.com/wasmtool/wasmtool/adapter/functions"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/registry"
)

const question = "show me every spike pattern in the last day"

// maxTurns allows for a long list: each page takes a turn, and Eino's default is 20.
const maxTurns = 1000

func main() {
	path := flag.String("catalog", "patterns.json", "the catalog `file`")
	var now time.Time
	flag.TextVar(&now, "now", time.Now(), "the `time` at which the question is asked")
	flag.Parse()
	log.SetFlags(0)

	ctx := context.Background()
	patterns, err := catalog.Load(ctx, *path)
	if err == nil {
		err = ask(ctx, registry.Options{Catalog: patterns}, scriptedModel{now}, os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// ask prints the model's calls and its answer. Any Eino chat model will do.
func ask(ctx context.Context, options registry.Options, chat model.BaseChatModel, out io.Writer) error {
	reg, err := registry.New(options)
	if err != nil {
		return err
	}
	defer func() { _ = reg.Close() }()
	set, err := functions.New(ctx, reg, "catalog")
	if err != nil {
		return err
	}
	tools, err := eino.ToolsConfig(set)
	if err != nil {
		return err
	}
	agent, err := adk.NewChatModelAgent(ctx, &adk.ChatModelAgentConfig{
		Name:          "triage",
		Description:   "Answers questions about log patterns.",
		Instruction:   "Answer from the catalog alone, and follow next_cursor to the end of a list.",
		Model:         chat,
		MaxIterations: maxTurns,
		ToolsConfig:   adk.ToolsConfig{ToolsNodeConfig: tools},
	})
	if err != nil {
		return err
	}

	fmt.Fprintln(out, ">", question)
	events := adk.NewRunner(ctx, adk.RunnerConfig{Agent: agent}).Query(ctx, question)
	for event, more := events.Next(); more; event, more = events.Next() {
		if event.Err != nil {
			return event.Err
		}
		message, _, err := adk.GetMessage(event)
		if err != nil {
			return err
		}
		for _, call := range message.ToolCalls {
			fmt.Fprintln(out, "calls", call.Function.Name, call.Function.Arguments)
		}
		if message.ToolCallID == "" {
			fmt.Fprint(out, message.Content)
		}
	}
	return nil
}
