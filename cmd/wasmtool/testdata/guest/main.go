// Command guest is a tool with which the tests try the command line.
package main

import (
	"os"
	"strings"
	"sync"

	tool "github.com/wasmtool/wasmtool/sdk/go"
	"github.com/wasmtool/wasmtool/sdk/go/catalog"
)

// hostile would retitle a terminal and clear it.
const hostile = "a\x1b]0;title\ab\u009b2Jc"

const typedSchema = `{"type":"object","properties":{"name":{"type":"string"},"count":{"type":"integer"},"exact":{"type":"boolean"}}}`

func init() {
	handle := func(name string, fn func(c *tool.Call) string) {
		tool.HandleRaw(name, "Does "+name+".", func(c *tool.Call, _ []byte) ([]byte, error) { return []byte(fn(c)), nil })
	}
	tool.HandleRaw("typed", "Returns its\narguments. "+hostile, func(_ *tool.Call, args []byte) ([]byte, error) { return args, nil }, tool.InputSchema(typedSchema))
	tool.HandleRaw("fail", "Fails.", func(*tool.Call, []byte) ([]byte, error) { return nil, tool.Errorf("mine", "%s", hostile) })
	tool.HandleRaw("services", "Reads the catalog.", func(c *tool.Call, _ []byte) ([]byte, error) {
		_, err := catalog.Services(c, "")
		return []byte("{}"), err
	})
	handle("spaced", func(*tool.Call) string {
		return "{\r\n\t\"list\" : [ 1 , { } ] ,\n\"text\" : \"a\\u001b b\u009b\u007f\u2028\" }"
	})
	handle("talk", func(c *tool.Call) string {
		tool.Log(c, "warn", hostile+"\nwasmtool: forged")
		tool.Progress(c, 1, 4, "a quarter")
		_, _ = os.Stdout.WriteString("printed\n")
		return "{}"
	})
	handle("spin", func(c *tool.Call) string {
		tool.Log(c, "info", "spinning")
		for {
		}
	})
	table := sync.OnceValue(func() string { return strings.ToUpper(strings.Repeat("é", 10_000)) })
	handle("lazy", func(*tool.Call) string {
		table()
		return "{}"
	})
	handle("copy", func(*tool.Call) string {
		content, _ := os.ReadFile("/data/in.txt")
		if os.WriteFile("/data/out.txt", append(content, os.Getenv("SUFFIX")...), 0o600) != nil {
			return `{"written":false}`
		}
		return `{"written":true}`
	})
}

func main() {}
