package mcpserver

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/resultview"
	"github.com/wasmtool/wasmtool/registry"
)

// answer is the result of a call that succeeded. It refers to the bytes that the
// registry returned and is encoded as it is written, so it is in memory once,
// however slowly the client reads.
type answer struct {
	asText, structured []byte // the output, or nil where it is not sent
	content            []byte // the list of blocks, as the guest wrote it
	revision           string
}

func (s *Server) newAnswer(result registry.Result, op *servedOperation, revision string) *answer {
	a := &answer{asText: result.Output, structured: result.Output, content: result.Content, revision: revision}
	overlap := resultview.Compare(result.Output, result.Content)
	if overlap != resultview.Distinct {
		a.asText = nil
	}
	// Some clients show a model the structured result alone, and all insist on
	// one where the list has an output schema.
	promised := op.listed.OutputSchema != nil && s.maxResult == 0
	if (overlap == resultview.Empty || overlap == resultview.SameText) && !promised {
		a.structured = nil
	}
	if s.maxResult > 0 && len(a.asText)+len(a.content) > s.maxResult {
		return &answer{content: resultview.Cut(a.asText, a.content, encodeValue(op.listed.InputSchema), s.maxResult), revision: revision}
	}
	return a
}

// size is the memory that the answer holds.
func (a *answer) size() int {
	if a == nil {
		return 0
	}
	return len(a.structured) + len(a.content)
}

// writeMembers writes "content" and "structuredContent". The call has committed
// by now, so a bad block must not make it look failed.
func (a *answer) writeMembers(w *bufio.Writer) {
	writeString(w, `"content":[`)
	separator := ""
	if a.asText != nil {
		writeString(w, `{"type":"text","text":"`)
		writeReplacing(w, a.asText, inString)
		writeString(w, `"}`)
		separator = ","
	}
	write := func(b block) {
		writeString(w, separator)
		for _, piece := range b {
			writeReplacing(w, piece, onOneLine)
		}
		separator = ","
	}
	var faults int
	var firstFault error
	for raw := range jsonscan.Elements(a.content) {
		if b, err := readBlock(raw, a.revision); err != nil {
			faults, firstFault = faults+1, cmp.Or(firstFault, err)
		} else {
			write(b)
		}
	}
	if faults > 0 {
		write(textBlock(fmt.Sprintf("(malformed content blocks left out: %d; the first %v)", faults, firstFault)))
	}
	writeString(w, "]")
	if a.structured != nil {
		writeString(w, `,"structuredContent":`)
		writeReplacing(w, a.structured, onOneLine)
	}
}

// replacements says which bytes of a checked JSON document give way, and to what.
type replacements struct {
	special [256]bool
	with    [256]string
}

// Some clients take the line and paragraph separators for the end of a line.
const lineSeparator, paragraphSeparator = "\u2028", "\u2029"

var (
	// onOneLine drops line ends, which JSON has only between its tokens.
	onOneLine = newReplacements(map[byte]string{'\n': "", '\r': ""})
	// inString makes a document the inside of a JSON string.
	inString = newReplacements(map[byte]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`})
)

func newReplacements(with map[byte]string) *replacements {
	r := &replacements{}
	r.special[lineSeparator[0]], r.with[lineSeparator[0]] = true, lineSeparator[:1]
	for b, replacement := range with {
		r.special[b], r.with[b] = true, replacement
	}
	return r
}

func writeReplacing(w *bufio.Writer, data []byte, r *replacements) {
	for {
		plain := 0
		for plain < len(data) && !r.special[data[plain]] {
			plain++
		}
		if _, err := w.Write(data[:plain]); err != nil || plain == len(data) {
			return
		}
		data = data[plain:]
		replacement, length := r.with[data[0]], 1
		if bytes.HasPrefix(data, []byte(lineSeparator)) {
			replacement, length = `\u2028`, len(lineSeparator)
		} else if bytes.HasPrefix(data, []byte(paragraphSeparator)) {
			replacement, length = `\u2029`, len(paragraphSeparator)
		}
		writeString(w, replacement)
		data = data[length:]
	}
}

// writeString leaves an error to the writer's Flush.
func writeString(w *bufio.Writer, s string) { _, _ = w.WriteString(s) }

// encodeValue is for the server's own values, which always have a JSON form.
func encodeValue(value any) []byte {
	data, _ := jsonscan.AppendValue(nil, value)
	return data
}
