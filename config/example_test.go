package config_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/adapter/mcpserver"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/catalog/postgres"
	"github.com/wasmtool/wasmtool/config"
	"github.com/wasmtool/wasmtool/registry"
)

func Example() {
	ctx := context.Background()
	host, err := config.Open(ctx, "testdata/wasmtool.yaml", config.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = host.Close() }()
	host.Watch(ctx, nil) // from here on, a change to the file takes effect by itself

	res, err := host.Call(ctx, registry.ToolCallRequest{Uses: "tool.demo.echo", With: map[string]any{"hello": "world"}})
	fmt.Println(res.Output, res.Meta.CostUSD, err)
	// Output: map[echo:map[hello:world]] 0.002 <nil>
}

// Adjust adds what a file cannot say: here, a step that refuses one operation.
func ExampleOptions_adjust() {
	noEcho := func(ctx context.Context, call *registry.Call, next func(context.Context) error) error {
		if _, operation, _ := registry.ParseUses(call.Uses); operation == "echo" {
			return abi.Errorf(abi.Denied, "echo is switched off here")
		}
		return next(ctx)
	}
	ctx := context.Background()
	host, err := config.Open(ctx, "testdata/wasmtool.yaml", config.Options{
		Adjust: func(opts *registry.Options) error {
			opts.Steps = append(opts.Steps, noEcho)
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = host.Close() }()

	_, err = host.Call(ctx, registry.ToolCallRequest{Uses: "tool.demo.echo"})
	fmt.Println(abi.CodeOf(err))
	// Output: denied
}

// With DatabaseCatalog, the config may say catalog: postgres://...
func ExampleOptions_databaseCatalog() {
	host, err := config.Open(context.Background(), "testdata/wasmtool.yaml", config.Options{
		DatabaseCatalog: func(ctx context.Context, url string) (catalog.Reader, error) { return postgres.Open(ctx, url) },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = host.Close() }()

	fmt.Println(host.Registry().Tools())
	// Output: [demo native]
}

// An acquired registry stays open and unchanged, whatever happens to the files.
func ExampleHost_Acquire() {
	ctx := context.Background()
	host, err := config.Open(ctx, "testdata/wasmtool.yaml", config.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = host.Close() }()
	host.Watch(ctx, nil)

	reg, release := host.Acquire()
	defer release()
	output, _, err := reg.CallJSON(ctx, "tool.demo.echo", []byte(`{"n":1}`))
	fmt.Println(reg.Tools(), string(output), err)
	// Output: [demo native] {"echo":{"n":1}} <nil>
}

// An MCP server that follows its config, and tells its clients of each change.
func ExampleHost_Watch() {
	ctx := context.Background()
	host, err := config.Open(ctx, "testdata/wasmtool.yaml", config.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = host.Close() }()

	server := mcpserver.New(host.Registry(), mcpserver.Options{})
	host.Watch(ctx, server.Swap)
	if err := server.ServeStdio(ctx, os.Stdin, os.Stdout); err != nil {
		log.Print(err)
	}
}
