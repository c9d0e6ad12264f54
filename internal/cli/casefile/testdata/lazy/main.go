// Command lazy has operations that are cheaper the second time, for good and bad reasons.
package main

import (
	"sync"

	tool "github.com/wasmtool/wasmtool/sdk/go"
	"github.com/wasmtool/wasmtool/sdk/go/kv"
)

var sum int

func work() {
	for i := range 1_000_000 {
		sum += i
	}
}

func init() {
	handle := func(name string, run func(c *tool.Call, args string), options ...tool.Option) {
		tool.HandleRaw(name, "", func(c *tool.Call, args []byte) ([]byte, error) {
			run(c, string(args))
			return nil, nil
		}, options...)
	}
	lazy, strict, warmed := sync.OnceFunc(work), sync.OnceFunc(work), sync.OnceFunc(work)
	tool.WarmUp(func(*tool.Call) { warmed() })
	handle("lazy", func(*tool.Call, string) { lazy() })
	handle("strict", func(*tool.Call, string) { strict() }, tool.InputSchema(`{"properties":{"text":{"enum":["a"]}}}`))
	handle("warmed", func(*tool.Call, string) { warmed() })
	handle("steady", func(*tool.Call, string) { work() })
	rare := sync.OnceFunc(func() { work(); work(); work() })
	handle("mixed", func(_ *tool.Call, args string) {
		if work(); args != "{}" {
			rare()
		}
	})
	seen := map[string]bool{}
	handle("memo", func(_ *tool.Call, args string) {
		if !seen[args] {
			seen[args] = true
			work()
		}
	})
	var fetch sync.Once
	handle("fetch", func(c *tool.Call, _ string) {
		fetch.Do(func() {
			_ = kv.Delete(c, "k")
			work()
		})
	})
}

func main() {}
