package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os/exec"

	"github.com/wasmtool/wasmtool/codemode"
	"github.com/wasmtool/wasmtool/internal/config/interpreter"
	"github.com/wasmtool/wasmtool/registry"
)

// scriptsPerTurn spreads the cost of Node's pipe over many runs. Both sides run that many.
const scriptsPerTurn = 20

// nodeScripts runs each line's script in new contexts, and prints the last result. Its
// tool is a plain function, where ours is a second sandbox.
const nodeScripts = `
import {createInterface} from "node:readline";
import vm from "node:vm";
const tools = {native: {echo: async (input) => JSON.parse(JSON.stringify({echo: input}))}};
for await (const line of createInterface({input: process.stdin})) {
  let output;
  for (let n = 0; n < Number(process.argv[1]); n++) {
    const result = await vm.runInNewContext("(async () => {" + JSON.parse(line).script + "\n})()", {tools});
    output = JSON.stringify({result, logs: []});
  }
  console.log(output);
}`

func scriptRows(s *suite) {
	module := must(codemode.Module(must(interpreter.Get(background, func(message string) { log.Print(message) }))))
	many := map[string]registry.OperationSpec{}
	for n := range 500 {
		many[fmt.Sprint("report_", n)] = registry.OperationSpec{
			Description: fmt.Sprintf("Gives report %d on the orders of one customer, within a span of time.", n),
			InputSchema: []byte(`{"type":"object","properties":{"customer":{"type":"string","description":"The customer's id."},"days":{"type":"integer"}}}`),
		}
	}
	reg := sandbox{s.registry(registry.Options{Tools: map[string]registry.ToolSpec{
		"bench": {Module: module, Grants: registry.Grants{Tools: []string{"*"}}},
		"api":   {Type: registry.TypeMock, Operations: many},
	}})}
	node := s.nodeContexts()
	for _, r := range []struct{ title, script, result string }{
		{"A trivial script, isolated", "return 1 + 2", "3"},
		{"A script with 10 tool calls", "let sum = 0; for (let n = 1; n <= 10; n++) sum += (await tools.native.echo({n})).echo.n; return sum", "55"},
	} {
		input, want := string(must(json.Marshal(map[string]string{"script": r.script}))), `{"result":`+r.result+`,"logs":[]}`
		once := reg.call("run", input, want)
		f := race(func() (err error) {
			for n := 0; n < scriptsPerTurn && err == nil; n++ {
				err = once()
			}
			return err
		}, node(input, want))
		s.add(row{work: r.title, beside: "a new `node:vm` context, which is no security boundary", ours: f[0].per(scriptsPerTurn), peer: f[1].per(scriptsPerTurn)})
	}
	const query = `{"query":"orders report 417","limit":1}`
	found, _, err := reg.CallJSON(background, "tool.bench.search", []byte(query))
	check(err)
	s.add(row{work: "`search` among 500 operations", ours: race(reg.call("search", query, string(found)))[0]})
}

// nodeContexts starts Node, and returns a maker of work for it.
func (s *suite) nodeContexts() func(input, want string) work {
	node := exec.Command("node", "--input-type=module", "-e", nodeScripts, fmt.Sprint(scriptsPerTurn))
	requests, answers := must(node.StdinPipe()), bufio.NewScanner(must(node.StdoutPipe()))
	check(node.Start())
	s.afterGroup(func() error { return errors.Join(requests.Close(), node.Wait()) })
	return func(input, want string) work {
		return expect(want, func() ([]byte, error) {
			_, err := fmt.Fprintln(requests, input)
			answers.Scan()
			return answers.Bytes(), err
		})
	}
}
