// Package yamlnode reads the YAML files that people write by hand: the config
// and case files.
//
// A file is read as a tree of nodes, not into structs, so that every error names
// its line and its place, such as tools.weather.limits. A [Format] gives a kind of
// file its version and its limits, and hands the root [Node] to a reader.
//
// Readers are built from parsers, which are functions from a node to a value:
// [Text], [Bool], [ListOf] and so on. A mapping with fixed keys is a [Fields]
// table, in which a new key is one more row:
//
//	yamlnode.Fields{
//		"name": yamlnode.Into(&name, yamlnode.Text),
//		"args": yamlnode.Into(&args, yamlnode.ListOf("[-s, -l]", yamlnode.Text)),
//	}.Read(node)
//
// Readers never see an alias or a << merge. The limits are checked first, on the
// document as if its aliases were written out, so walking it is always bounded.
package yamlnode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/wasmtool/wasmtool/internal/text"
)

// Format describes one kind of file.
type Format struct {
	// Version is the one value that the top-level key "version" may have.
	Version int
	// MaxBytes bounds the file, as UTF-8.
	MaxBytes int64
	// These bound the document with its aliases written out: the number of its
	// values, the bytes of their text, and their nesting.
	MaxValues, MaxText, MaxDepth int
}

// Read parses the only document in r, and calls read with its root, which is null
// if the file is empty. Each node carries dir, for the relative paths in the file.
func (f Format) Read(r io.Reader, dir string, read func(root Node) error) error {
	source, err := io.ReadAll(io.LimitReader(text.NewReader(r), f.MaxBytes+1))
	if err != nil {
		return err
	}
	if int64(len(source)) > f.MaxBytes {
		return fmt.Errorf("it is over the limit of %s; check that it is the right file, or make it smaller", text.Size(f.MaxBytes))
	}
	if err = f.read(source, dir, read); err == nil {
		return nil
	}
	// Text copied from a web page has these, and YAML takes them for letters.
	if before, _, found := bytes.Cut(source, []byte("\u00a0")); found {
		return fmt.Errorf("%w (line %d has a no-break space; replace it with a plain one)", err, 1+bytes.Count(before, []byte("\n")))
	}
	return err
}

func (f Format) read(source []byte, dir string, read func(Node) error) error {
	if err := checkEncoding(source); err != nil {
		return err
	}
	node, err := parse(source)
	if err != nil {
		return err
	}
	if err := f.checkSize(node, 0, new(size)); err != nil {
		return err
	}
	root := Node{Node: resolve(node), Dir: dir}
	// The version comes first: another version's keys are not spelling mistakes.
	if err := root.Entries(f.checkVersion); err != nil {
		return err
	}
	return read(root)
}

func (f Format) checkVersion(key, value Node) error {
	if key.Value != "version" || value.Value == strconv.Itoa(f.Version) {
		return nil
	}
	return value.Errorf("this wasmtool reads version %d, not %s; write version: %[1]d, or use a newer wasmtool", f.Version, value.describe())
}

// checkEncoding finds the line of a fault that the YAML parser reports without one.
func checkEncoding(source []byte) error {
	number := 0
	for line := range bytes.Lines(source) {
		number++
		if !utf8.Valid(line) {
			return fmt.Errorf("line %d: the text is not UTF-8; save the file as UTF-8", number)
		}
		if bytes.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) }) {
			return fmt.Errorf("line %d: it holds a control character; remove that, or write it as an escape in double quotes", number)
		}
	}
	return nil
}

// parse returns the root of the only document in source that is not empty.
func parse(source []byte) (*yaml.Node, error) {
	root := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: 1}
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err)
		case isNull(document.Content[0]):
		case !isNull(root):
			return nil, fmt.Errorf("line %d: a second YAML document begins; remove the --- and merge the two", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

// syntaxError adds the usual way out to an error of the YAML parser.
func syntaxError(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if !strings.HasPrefix(message, "line ") && !strings.Contains(message, "anchor") {
		message = "line 1: " + message // the parser gives every line but the first
	}
	switch {
	case strings.Contains(message, "cannot start any token"), strings.Contains(message, "tab character"):
		message += "; indent with spaces, not tabs, and quote a value that begins with a symbol"
	case strings.Contains(message, "alphabetic or numeric"):
		message += `; quote a value that begins with * or &, as in "*.example.com"`
	case strings.Contains(message, "escape"), strings.Contains(message, "hexdecimal"):
		message += "; put a path with backslashes in single quotes"
	}
	return fmt.Errorf("not valid YAML: %s", message)
}

// size is the running total of a document with its aliases written out.
type size struct{ values, text int }

func (f Format) checkSize(node *yaml.Node, depth int, total *size) error {
	line := node.Line
	node = resolve(node)
	total.values++
	total.text += len(node.Value)
	switch {
	case depth > f.MaxDepth:
		return fmt.Errorf("line %d: nested more than %d deep; does an alias contain itself?", line, f.MaxDepth)
	case total.values > f.MaxValues || total.text > f.MaxText:
		return fmt.Errorf("line %d: with its aliases written out, the file is over %d values or %s; use fewer", line, f.MaxValues, text.Size(int64(f.MaxText)))
	}
	for _, child := range node.Content {
		if err := f.checkSize(child, depth+1, total); err != nil {
			return err
		}
	}
	return nil
}
