// Command guest has an operation for each schema in this folder, named
// <generator>_<model>. Each answers with its input.
package main

import (
	"embed"
	"encoding/json"

	tool "github.com/wasmtool/wasmtool/sdk/go"
)

//go:embed *.json
var files embed.FS

func init() {
	for _, generator := range []string{"zod", "pydantic", "schemars"} {
		var models map[string]json.RawMessage
		data, _ := files.ReadFile(generator + ".json")
		if err := json.Unmarshal(data, &models); err != nil {
			panic(err)
		}
		for _, model := range []string{"search", "tagged", "tree", "report"} {
			schema := tool.InputSchema(string(models[model]))
			if model == "report" {
				schema = tool.OutputSchema(string(models[model]))
			}
			tool.HandleRaw(generator+"_"+model, "Echoes.", func(_ *tool.Call, in []byte) ([]byte, error) { return in, nil }, schema)
		}
	}
}

func main() {}
