// Command libraries is a tool that does what tools commonly do, with the libraries
// that their authors would choose. It is apart from guest/tool because it is large.
package main

import (
	"bytes"
	"encoding/json"

	htmltomarkdown "github.com/JohannesKaufmann/html-to-markdown/v2"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/wasmtool/wasmtool/bench/guest/libraries/sample"
	tool "github.com/wasmtool/wasmtool/sdk/go"
)

var markdown = goldmark.New(goldmark.WithExtensions(extension.GFM))

type text struct {
	Text string `json:"text"`
}

func init() {
	handle("maps", sample.Records(), func(in map[string]any) (any, error) { return in, nil })
	handle("markdown", sample.Markdown(), func(in text) (any, error) {
		var html bytes.Buffer
		err := markdown.Convert([]byte(in.Text), &html)
		return text{html.String()}, err
	})
	handle("html", sample.HTML(), func(in text) (any, error) {
		converted, err := htmltomarkdown.ConvertString(in.Text)
		return text{converted}, err
	})
	handle("reply", sample.Reply(), func(in struct{ Items []sample.Issue }) (any, error) {
		open := map[string][]string{}
		for _, issue := range in.Items {
			if issue.State == "open" {
				open[issue.User.Login] = append(open[issue.User.Login], issue.Title)
			}
		}
		return open, nil
	})
}

// handle offers an operation and runs it once. That fills its libraries' lazy
// caches before the snapshot, as they are filled in an instance that is reused.
func handle[In any](name, warmUp string, work func(In) (any, error)) {
	run := func(_ *tool.Call, args []byte) ([]byte, error) {
		var in In
		if err := json.Unmarshal(args, &in); err != nil {
			return nil, err
		}
		out, err := work(in)
		if err != nil {
			return nil, err
		}
		return json.Marshal(out)
	}
	tool.WarmUp(func(c *tool.Call) {
		if _, err := run(c, []byte(warmUp)); err != nil {
			panic(err)
		}
	})
	tool.HandleRaw(name, "", run)
}

func main() {}
