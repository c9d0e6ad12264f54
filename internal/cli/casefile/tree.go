package casefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// The limits on a case file once its aliases are written out.
const (
	maxValues = 500_000
	maxText   = 16 << 20
	maxDepth  = 200
)

// node is a YAML value with its aliases and merges written out.
type node struct {
	*yaml.Node
	keys  []*yaml.Node // of a mapping
	items []node       // of a list, or the value of each key
}

func (n node) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", n.Line, fmt.Errorf(format, args...))
}

func (n node) isNull() bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// parseTree returns the only document in source.
func parseTree(source []byte) (node, error) {
	if at := firstUnreadable(source); at >= 0 {
		return node{}, fmt.Errorf("line %d: it holds a control character or is not UTF-8; save it as UTF-8, and write such characters as escapes in double quotes", lineAt(source, at))
	}
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(source)); len(documents) < 2; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return node{}, syntaxError(err)
		}
		if root := (node{Node: document.Content[0]}); !root.isNull() {
			documents = append(documents, root.Node)
		}
	}
	switch len(documents) {
	case 0:
		return node{}, errors.New("it is empty; give it a list of cases")
	case 1:
		return (&budget{values: maxValues, text: maxText}).expand(documents[0], 0)
	}
	return node{}, node{Node: documents[1]}.errorf("a second YAML document begins; remove the --- and merge the two")
}

func syntaxError(err error) error {
	reason := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.Contains(reason, "cannot start any token") {
		reason += "; indent with spaces, not tabs, and quote a value that begins with a symbol"
	}
	if strings.HasPrefix(reason, "line ") || strings.Contains(reason, "anchor") {
		return errors.New("not valid YAML: " + reason)
	}
	return errors.New("not valid YAML: line 1: " + reason) // the parser numbers every line but the first
}

// firstUnreadable places a fault that the YAML parser reports without a line.
func firstUnreadable(source []byte) int {
	for at := 0; at < len(source); {
		r, size := utf8.DecodeRune(source[at:])
		if (r == utf8.RuneError && size == 1) || (unicode.IsControl(r) && r != '\t' && r != '\r' && r != '\n') {
			return at
		}
		at += size
	}
	return -1
}

func lineAt(source []byte, offset int) int { return 1 + bytes.Count(source[:offset], []byte("\n")) }

// budget is what the rest of a document may still expand to.
type budget struct{ values, text int }

func (b *budget) expand(from *yaml.Node, depth int) (node, error) {
	n := node{Node: from}
	if from.Kind == yaml.AliasNode {
		from = from.Alias
	}
	if b.values, b.text = b.values-1, b.text-len(from.Value); b.values < 0 || b.text < 0 {
		return n, n.errorf("with its aliases written out, the file is over %d values or %d MiB; split it", maxValues, maxText>>20)
	}
	if depth > maxDepth {
		return n, n.errorf("nested more than %d deep; does an alias contain itself?", maxDepth)
	}
	n.Node = from
	for _, child := range from.Content {
		item, err := b.expand(child, depth+1)
		if err != nil {
			return n, err
		}
		n.items = append(n.items, item)
	}
	if n.Kind == yaml.MappingNode {
		return b.pair(n)
	}
	return n, nil
}

// pair splits a mapping's children into keys and values, and merges in those of <<.
func (b *budget) pair(flat node) (node, error) {
	n, lines := node{Node: flat.Node}, map[string]int{}
	var merged []node
	for pair := range slices.Chunk(flat.items, 2) {
		key, value := pair[0], pair[1]
		switch first, repeated := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return n, key.errorf("a key must be a single word or a string")
		case repeated:
			return n, key.errorf("the key %s is already on line %d; keep one of them", quote(key.Value), first)
		case key.ShortTag() != "!!merge":
			n.keys, n.items = append(n.keys, key.Node), append(n.items, value)
		case value.Kind == yaml.SequenceNode:
			merged = value.items
		default:
			merged = []node{value}
		}
		lines[key.Value] = key.Line
	}
	for _, other := range merged {
		if other.Kind != yaml.MappingNode {
			return n, other.errorf("<< merges only mappings")
		}
		b.values -= len(other.keys)
		for i, key := range other.keys {
			if _, taken := lines[key.Value]; !taken {
				n.keys, n.items, lines[key.Value] = append(n.keys, key), append(n.items, other.items[i]), key.Line
			}
		}
	}
	return n, nil
}
