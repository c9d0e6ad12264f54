// Command tool offers package work as a wasmtool tool.
package main

import (
	"strconv"

	"github.com/wasmtool/wasmtool/bench/guest/work"
	tool "github.com/wasmtool/wasmtool/sdk/go"
)

func init() {
	tool.Handle("echo", "", func(_ *tool.Call, in work.Message) (work.Reply, error) { return work.Echo(in), nil })
	tool.HandleRaw("echo_json", "", func(_ *tool.Call, args []byte) ([]byte, error) { return work.EchoJSON(args) })
	tool.HandleRaw("echo_map", "", func(_ *tool.Call, args []byte) ([]byte, error) { return work.EchoMap(args) })
	// The sample is not the message that is timed, but has the same kinds of value.
	tool.WarmUp(func(*tool.Call) {
		sample := []byte(`{"text":"a sample","count":1,"tags":["a","b"]}`)
		_, _ = work.EchoJSON(sample)
		_, _ = work.EchoMap(sample)
	})
	for name, compute := range map[string]func() uint32{"sort": work.Sort, "hash": work.Hash, "match": work.Match, "grow": work.Grow} {
		tool.HandleRaw(name, "", func(*tool.Call, []byte) ([]byte, error) {
			return []byte(`{"n":` + strconv.Itoa(int(compute()>>1)) + `}`), nil
		})
	}
	tool.HandleRaw("spin", "", func(*tool.Call, []byte) ([]byte, error) {
		for {
			work.Hash()
		}
	})
	// The host can hold a call at its log line, and so have many instances at once.
	tool.Handle("pause", "", func(c *tool.Call, in work.Message) (work.Reply, error) {
		tool.Log(c, tool.LevelInfo, "waiting")
		return work.Echo(in), nil
	})
}

func main() {}
