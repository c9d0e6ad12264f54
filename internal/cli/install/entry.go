package install

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/origin"
	"github.com/wasmtool/wasmtool/internal/text"
)

// newEntry is a tool to be written into a config. It is spliced in as text, because
// a YAML encoder would lay the whole file out again.
type newEntry struct {
	name, source string
	signer       origin.Signer
	comments     []string
}

var errLayout = errors.New("its layout is unusual")

// addTo returns a valid config with the entry added, in the same encoding, and with
// the same line ends and indentation.
func (e newEntry) addTo(original []byte) ([]byte, error) {
	if original == nil {
		original = []byte("version: 1\n")
	}
	before, err := io.ReadAll(text.NewReader(bytes.NewReader(original)))
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(before, &document); err != nil {
		return nil, err
	}
	after := e.splice(splitLines(string(before)), &document)
	if !e.onlyAdds(before, after) {
		return nil, errLayout
	}
	for _, form := range []encoding.Encoding{
		encoding.Nop, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		encoded, _ := form.NewEncoder().Bytes(before) // it is valid UTF-8, so this cannot fail
		if mark, same := bytes.CutSuffix(original, encoded); same {
			encoded, err = form.NewEncoder().Bytes([]byte(after))
			return slices.Concat(mark, encoded), err
		}
	}
	return nil, errLayout
}

// onlyAdds reports whether after means all that before does, and the entry besides.
func (e newEntry) onlyAdds(before []byte, after string) bool {
	type settings struct {
		Tools map[string]any
		Rest  map[string]any `yaml:",inline"`
	}
	var old, now settings
	if yaml.Unmarshal(before, &old) != nil || yaml.Unmarshal([]byte(after), &now) != nil || now.Tools[e.name] == nil {
		return false
	}
	delete(now.Tools, e.name)
	return reflect.DeepEqual(old.Rest, now.Rest) && (len(old.Tools)+len(now.Tools) == 0 || reflect.DeepEqual(old.Tools, now.Tools))
}

// lines is a file's text, each line with its end.
type lines []string

var (
	oneLine     = regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n)|[^\r\n]+`)
	documentEnd = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
	emptyValue  = regexp.MustCompile(`:[ \t]+(\{[ \t]*\}|~|null|Null|NULL)`)
)

func splitLines(content string) lines { return oneLine.FindAllString(content, -1) }

func (e newEntry) splice(file lines, document *yaml.Node) string {
	root := &yaml.Node{Line: len(file), Column: 1}
	if len(document.Content) > 0 && document.Content[0].Kind == yaml.MappingNode {
		root = document.Content[0]
	}
	var key, tools *yaml.Node
	end, step := file.documentEnd(root.Line), 2
	for n := 0; n < len(root.Content); n += 2 {
		if name, value := root.Content[n], root.Content[n+1]; name.Value == "tools" {
			if key, tools = name, value; n+2 < len(root.Content) {
				end = root.Content[n+2].Line - 1
			}
		}
	}
	margin := 0
	if len(root.Content) > 0 {
		margin = root.Content[0].Column - 1
	}
	isFlow := func(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }
	switch {
	case isFlow(root) && tools == nil:
		return file.intoBraces(root, `"tools": {`+e.flow()+"}")
	case tools == nil:
		return file.insert(end, margin, append([]string{"tools:"}, e.block(step)...))
	case isFlow(root) || isFlow(tools) && (len(tools.Content) > 0 || !emptyValue.MatchString(file[key.Line-1])):
		return file.intoBraces(tools, e.flow())
	case len(tools.Content) > 0:
		step = max(tools.Content[0].Column-1-margin, 1)
	case isFlow(tools) || tools.Value != "":
		if at := emptyValue.FindStringIndex(file[key.Line-1]); at != nil {
			file[key.Line-1] = file[key.Line-1][:at[0]+1] + file[key.Line-1][at[1]:]
		}
	}
	// Blank lines and comments at the margin belong to whatever comes next.
	for ; end > key.Line; end-- {
		if line := file[end-1]; strings.TrimSpace(line) != "" && !strings.HasPrefix(line, strings.Repeat(" ", margin)+"#") {
			break
		}
	}
	// The exception is a setting of the last tool that is commented out. Below the new
	// entry, uncommenting it would give that tool's grant to the new one.
	for n := end; n < len(file); n++ {
		if line := strings.TrimSpace(file[n]); strings.HasPrefix(line, "#  ") {
			end = n + 1
		} else if line != "" {
			break
		}
	}
	return file.insert(end, margin, e.block(step))
}

// documentEnd returns the number of lines before the marker, if any, that ends the
// document which has begun by the given line.
func (l lines) documentEnd(begun int) int {
	if n := slices.IndexFunc(l[begun:], documentEnd.MatchString); n >= 0 {
		return begun + n
	}
	return len(l)
}

// insert returns the text with more lines after the first n.
func (l lines) insert(n, margin int, added []string) string {
	end := "\n"
	if len(l) > 0 && strings.ContainsAny(l[0], "\r\n") {
		end = l[0][strings.IndexAny(l[0], "\r\n"):]
	}
	head := strings.Join(l[:n], "")
	if head != "" && strings.TrimRight(head, "\r\n") == head {
		head += end
	}
	for _, line := range added {
		head += strings.Repeat(" ", margin) + line + end
	}
	return head + strings.Join(l[n:], "")
}

// intoBraces returns the text with a first member in a mapping that is written {so}.
func (l lines) intoBraces(mapping *yaml.Node, member string) string {
	line := []rune(l[mapping.Line-1])
	column := min(mapping.Column-1, len(line))
	before, after, _ := strings.Cut(string(line[column:])+strings.Join(l[mapping.Line:], ""), "{")
	if len(mapping.Content) > 0 {
		member += ", "
	}
	return strings.Join(l[:mapping.Line-1], "") + string(line[:column]) + before + "{" + member + after
}

// block returns the entry's lines, with step spaces to a level.
func (e newEntry) block(step int) []string {
	indent := strings.Repeat(" ", step)
	entry := []string{indent + plain(e.name) + ":", indent + indent + "module: " + plain(e.source)}
	if signer := e.signerWith(plain); signer != "" {
		entry = append(entry, indent+indent+signer)
	}
	if len(e.comments) > 0 {
		entry = append(entry, indent+indent+"# It could use these. Uncomment what you choose to grant.")
	}
	for _, comment := range e.comments {
		entry = append(entry, indent+indent+"# "+comment)
	}
	return entry
}

// flow returns the entry as JSON, so that a config written as JSON stays so.
func (e newEntry) flow() string {
	entry := quote(e.name) + `: {"module": ` + quote(e.source)
	if signer := e.signerWith(quote); signer != "" {
		entry += ", " + signer
	}
	return entry + "}"
}

func (e newEntry) signerWith(write func(string) string) string {
	switch s := e.signer; {
	case s.KeyFile != "":
		return write("signer") + ": {" + write("key") + ": " + write(s.KeyFile) + "}"
	case s.Issuer != "":
		return write("signer") + ": {" + write("issuer") + ": " + quote(s.Issuer) + ", " + write("identity") + ": " + quote(s.Identity) + "}"
	}
	return ""
}

var plainWord = regexp.MustCompile(`^[\w./]([\w./:@-]*\w)?$`)

// plain leaves out the quotes where YAML reads the same text without them.
func plain(s string) string {
	var read any
	if plainWord.MatchString(s) && yaml.Unmarshal([]byte(s), &read) == nil && read == s {
		return s
	}
	return quote(s)
}

func quote(s string) string { return string(jsonscan.AppendString(nil, s)) }
