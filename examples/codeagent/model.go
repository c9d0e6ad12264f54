package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// model stands in for a language model. It knows only the replies to its calls so far.
type model func(replies [][]byte) (turn, error)

// turn is a call of a function, or else the answer.
type turn struct {
	function  string
	arguments []byte
	answer    string
}

func call(function string, arguments map[string]any) (turn, error) {
	encoded, err := json.Marshal(arguments)
	return turn{function: function, arguments: encoded}, err
}

func answer(service string, lines int) (turn, error) {
	return turn{answer: fmt.Sprintf("%s, with %d lines", service, lines)}, nil
}

// pagingModel reads every page, and adds up the counts itself.
func pagingModel(replies [][]byte) (turn, error) {
	lines, cursor := map[string]int{}, ""
	for _, reply := range replies {
		var page struct {
			Output struct {
				Data struct {
					NextCursor string `json:"next_cursor"`
					Patterns   []struct {
						Service string
						Count   int
					}
				}
			}
		}
		if err := json.Unmarshal(reply, &page); err != nil {
			return turn{}, err
		}
		cursor = page.Output.Data.NextCursor
		for _, pattern := range page.Output.Data.Patterns {
			lines[pattern.Service] += pattern.Count
		}
	}
	if len(replies) == 0 || cursor != "" {
		return call("catalog_pattern_search", map[string]any{"limit": 100, "cursor": cursor})
	}
	busiest := slices.MaxFunc(slices.Collect(maps.Keys(lines)), func(a, b string) int { return cmp.Compare(lines[a], lines[b]) })
	return answer(busiest, lines[busiest])
}

const script = `
const lines = {};
let cursor;
do {
  const {data} = await tools.catalog.pattern_search({limit: 100, cursor});
  for (const p of data.patterns) lines[p.service] = (lines[p.service] ?? 0) + p.count;
  cursor = data.next_cursor;
} while (cursor);
const [service, total] = Object.entries(lines).sort((a, b) => b[1] - a[1])[0];
return {service, total};`

// scriptingModel looks up the operation's types, and has a script read the pages.
func scriptingModel(replies [][]byte) (turn, error) {
	switch len(replies) {
	case 0:
		return call("code_search", map[string]any{"query": "search patterns", "limit": 1})
	case 1:
		return call("code_run", map[string]any{"script": script})
	}
	var reply struct {
		Output struct {
			Result struct {
				Service string
				Total   int
			}
		}
	}
	if err := json.Unmarshal(replies[1], &reply); err != nil {
		return turn{}, err
	}
	return answer(reply.Output.Result.Service, reply.Output.Result.Total)
}
