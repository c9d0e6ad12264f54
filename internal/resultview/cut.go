package resultview

import (
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	// MinLimit leaves room for some of a result beside the note on what is missing.
	MinLimit = 1 << 10
	// noteRoom is the part of a limit that is kept for that note.
	noteRoom = 640
)

// Cut returns a list of content blocks of under limit bytes, to be shown in place
// of a result that is too large: the start of the output as text, the blocks that
// still fit, and a note on what was left out and which of the arguments in
// inputSchema could narrow the call. Output may be nil.
func Cut(output, content, inputSchema []byte, limit int) []byte {
	limit = max(limit, MinLimit)
	room := limit - noteRoom
	shown := []byte{'['}
	var missing []string
	if output != nil {
		var kept int
		if shown, kept = appendText(shown, output, room); kept < len(output) {
			missing = append(missing, describeRest(output, kept))
		}
	}
	var dropped int
	for block := range jsonscan.Elements(content) {
		if len(shown)+len(block) < room {
			shown = append(append(shown, block...), ',')
		} else if words, isText := textOf(block); isText && len(missing) == 0 {
			var kept int
			shown, kept = appendText(shown, words, room)
			missing = append(missing, "the last "+text.Size(int64(len(words)-kept))+" of the text")
		} else {
			dropped++
		}
	}
	if dropped > 0 {
		missing = append(missing, fmt.Sprintf("%d of %d content blocks", dropped, count(jsonscan.Elements(content))))
	}
	note := fmt.Sprintf("(The call succeeded, but its result has %s, and at most %s is shown. Left out: %s. %s)",
		text.Size(int64(len(output)+len(content))), text.Size(int64(limit)), strings.Join(missing, "; "), advice(inputSchema))
	shown, _ = appendText(shown, []byte(note), limit-len(`{"output":{},"content":}`))
	shown[len(shown)-1] = ']'
	return shown
}

// appendText appends a text block and a comma, with as much of words as keeps
// dst within limit, and returns how many bytes of words that was.
func appendText(dst, words []byte, limit int) (_ []byte, kept int) {
	const head, tail = `{"type":"text","text":`, `},`
	room := limit - len(dst) - len(head) - len(tail)
	for kept = min(len(words), room); kept > 0; {
		for kept > 0 && kept < len(words) && !utf8.RuneStart(words[kept]) {
			kept--
		}
		quoted := jsonscan.AppendString(nil, string(words[:kept]))
		if len(quoted) <= room {
			return append(append(append(dst, head...), quoted...), tail...), kept
		}
		kept = int(int64(kept) * int64(room) / int64(len(quoted)))
	}
	return dst, 0
}

// describeRest names what follows the first kept bytes of an output: the
// outermost list or other value that the cut falls in, and the fields after it.
func describeRest(output []byte, kept int) string {
	spans := jsonscan.Spans(nil, output)
	var path, later []string
	at := 0
	for output[spans[at].Start] == '{' {
		inside := 0
		var after []string
		for key := at + 1; key < int(spans[at].Next); key = int(spans[key+1].Next) {
			if int(spans[key+1].End) <= kept {
				continue
			}
			name := text.Clip(string(jsonscan.Unquote(spans[key].In(output))), 40)
			if inside == 0 {
				inside, path = key+1, append(path, name)
			} else if after = append(after, name); len(after) > maxNames {
				break
			}
		}
		if inside == 0 {
			return "the end of the output"
		}
		at, later = inside, append(after, later...)
	}
	name := text.Clip(strings.Join(path, "."), 80)
	rest := fmt.Sprintf("the last %s of %s", text.Size(int64(spans[at].End)-max(int64(kept), int64(spans[at].Start))), name)
	if output[spans[at].Start] == '[' {
		var all, lost int
		for item := at + 1; item < int(spans[at].Next); item = int(spans[item].Next) {
			if all++; int(spans[item].End) > kept {
				lost++
			}
		}
		rest = fmt.Sprintf("%d of the %d items of %s", lost, all, name)
	}
	if len(later) > 0 {
		rest += ", and the fields " + list(later)
	}
	return rest
}

func advice(inputSchema []byte) string {
	var names []string
	for name := range jsonscan.Members(jsonscan.Field(inputSchema, "properties")) {
		names = append(names, string(name))
	}
	if len(names) == 0 {
		return "To see the rest, narrow the call or use a tool that returns less."
	}
	return "To see the rest, narrow the call to ask for less at a time. Its arguments are: " + list(names) + "."
}

// maxNames is how many names a note lists.
const maxNames = 12

func list(names []string) string {
	if len(names) > maxNames {
		names = append(names[:maxNames:maxNames], "…")
	}
	return text.Clip(strings.Join(names, ", "), 120)
}

func count[T any](all iter.Seq[T]) (n int) {
	for range all {
		n++
	}
	return n
}
