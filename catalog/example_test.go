package catalog_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
)

func ExampleLoad() {
	ctx := context.Background()
	index, err := catalog.Load(ctx, "../examples/catalog/patterns.json")
	if err != nil {
		log.Fatal(err)
	}
	page, err := index.Search(ctx, catalog.Query{Text: "Connection Refused", Verdict: "spike"})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range page.Patterns {
		fmt.Println(p.Count, p.Service, p.Template)
	}
	// Output:
	// 1843 gateway upstream <*> connection refused, retrying in <*> ms
	// 976 orders dial tcp <*>:5432: connect: connection refused
}

func ExampleRead() {
	source := strings.NewReader(`[{"id": "p1", "template": "disk <*> is full", "count": 3}]`)
	index, err := catalog.Read(context.Background(), source)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(index.Len(), "pattern")
	// Output: 1 pattern
}

// A guest whose grant is narrowed to one service sees no other.
func ExampleFunctions() {
	ctx := context.Background()
	index, err := catalog.Load(ctx, "../examples/catalog/patterns.json")
	if err != nil {
		log.Fatal(err)
	}
	functions := catalog.Functions(index, catalog.Scope{Services: []string{"orders"}})
	reply, err := functions["catalog.services"](ctx, &capability.Call{}, []byte(`{}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(reply))
	// Output:
	// {"services":[{"name":"orders","first_seen":"2026-02-01T00:00:00Z","pattern_count":6}]}
}
