package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/schema"
)

const (
	searchTool  = "catalog_pattern_search"
	largestPage = 100
)

// scriptedModel does what a model should with the one question. It knows of the
// catalog only what the tool's results say.
type scriptedModel struct{ now time.Time }

type searchReply struct {
	Error  *struct{ Message string }
	Output struct {
		Data struct {
			Total      int    `json:"total_matched"`
			NextCursor string `json:"next_cursor"`
			Hint       string
			Patterns   []struct {
				Service, Template string
				Count             int64
			}
		}
	}
}

func (m scriptedModel) Generate(_ context.Context, messages []*schema.Message, options ...model.Option) (*schema.Message, error) {
	offered := model.GetCommonOptions(nil, options...).Tools
	if !slices.ContainsFunc(offered, func(info *schema.ToolInfo) bool { return info.Name == searchTool }) {
		return nil, errors.New("the model was not offered " + searchTool)
	}
	var replies []searchReply
	for _, message := range messages {
		if message.Role == schema.Tool {
			var reply searchReply
			if err := json.Unmarshal([]byte(message.Content), &reply); err != nil {
				return nil, err
			}
			replies = append(replies, reply)
		}
	}
	if len(replies) == 0 {
		return m.search(1, ""), nil
	}
	if cursor := replies[len(replies)-1].Output.Data.NextCursor; cursor != "" {
		return m.search(len(replies)+1, fmt.Sprintf(`,"limit":%d,"cursor":%q`, largestPage, cursor)), nil
	}
	return schema.AssistantMessage(summarise(replies), nil), nil
}

func (m scriptedModel) Stream(ctx context.Context, messages []*schema.Message, options ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	message, err := m.Generate(ctx, messages, options...)
	if err != nil {
		return nil, err
	}
	return schema.StreamReaderFromArray([]*schema.Message{message}), nil
}

func (m scriptedModel) search(page int, moreArguments string) *schema.Message {
	arguments := fmt.Sprintf(`{"verdict":"spike","since":%q%s}`, m.now.Add(-24*time.Hour).Format(time.RFC3339), moreArguments)
	return schema.AssistantMessage("", []schema.ToolCall{{ID: fmt.Sprint("page", page), Function: schema.FunctionCall{Name: searchTool, Arguments: arguments}}})
}

func summarise(pages []searchReply) string {
	last := pages[len(pages)-1]
	if last.Error != nil {
		return fmt.Sprintf("I cannot tell: %s.\n", last.Error.Message)
	}
	var answer strings.Builder
	fmt.Fprintf(&answer, "Spike patterns in the last day: %d\n", last.Output.Data.Total)
	for _, page := range pages {
		for _, p := range page.Output.Data.Patterns {
			fmt.Fprintf(&answer, "- %q in %q, %d times\n", p.Template, p.Service, p.Count)
		}
	}
	if hint := last.Output.Data.Hint; hint != "" {
		fmt.Fprintln(&answer, hint)
	}
	return answer.String()
}
