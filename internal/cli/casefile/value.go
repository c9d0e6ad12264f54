package casefile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/suggest"
	"github.com/wasmtool/wasmtool/internal/text"
)

// fields gives the reader of each key that a mapping may have.
type fields map[string]func(node) error

// otherNames are keys that people bring from a call or a config, with what to do instead.
var otherNames = map[string]string{
	"with": "the arguments go under input", "uses": "name the operation alone, under operation",
	"grants": noGrants, "allow": noGrants, "fs": noGrants, "http": noGrants, "kv": noGrants, "catalog": noGrants, "secrets": noGrants,
}

const noGrants = "a case file grants nothing real, so give the host's replies under a case's host"

func (f fields) read(n node) error {
	if n.Kind != yaml.MappingNode {
		return n.expected("a mapping of key: value pairs")
	}
	for i, key := range n.keys {
		read, known := f[key.Value]
		if !known {
			hint := choices(key.Value, slices.Sorted(maps.Keys(f)))
			if advice, ok := otherNames[key.Value]; ok {
				hint = "; " + advice
			}
			return node{Node: key}.errorf("unknown key %s%s", quote(key.Value), hint)
		}
		if err := read(n.items[i]); err != nil {
			return err
		}
	}
	return nil
}

func choices(word string, known []string) string {
	return suggest.HintOrList(text.Clip(word, maxShown), known)
}

func set[T any](field *T, parse func(node) (T, error)) func(node) error {
	return func(n node) (err error) {
		*field, err = parse(n)
		return err
	}
}

func each[T any](parse func(node) (T, error)) func(node) ([]T, error) {
	return func(n node) (list []T, err error) {
		if n.Kind != yaml.SequenceNode {
			return nil, n.expected("a list")
		}
		list = make([]T, len(n.items))
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = parse(n.items[i])
		}
		return list, err
	}
}

// maxShown is how many bytes of a word an error repeats.
const maxShown = 80

func quote(word string) string { return strconv.Quote(text.Clip(word, maxShown)) }

func (n node) expected(what string) error {
	found := map[yaml.Kind]string{yaml.MappingNode: "a mapping", yaml.SequenceNode: "a list", yaml.ScalarNode: quote(n.Value)}[n.Kind]
	if n.isNull() {
		found = "nothing"
	}
	return n.errorf("expected %s, but found %s", what, found)
}

// text returns any scalar as it was written.
func (n node) text() (string, error) {
	if n.Kind != yaml.ScalarNode || n.isNull() {
		return "", n.expected("a single value")
	}
	return n.Value, nil
}

func (n node) texts() (map[string]string, error) {
	if n.Kind != yaml.MappingNode {
		return nil, n.expected("a mapping of names to values")
	}
	texts := map[string]string{}
	for i, key := range n.keys {
		value, err := n.items[i].text()
		if err != nil {
			return nil, err
		}
		texts[key.Value] = value
	}
	return texts, nil
}

func (n node) boolean() (b bool, err error) {
	if n.isNull() || n.Decode(&b) != nil {
		return false, n.expected("true or false")
	}
	return b, nil
}

func (n node) timeout() (time.Duration, error) {
	d, err := time.ParseDuration(strings.ReplaceAll(n.Value, " ", ""))
	if err != nil || d <= 0 || d > maxTimeout {
		return 0, n.expected(fmt.Sprintf("a duration such as 500ms or 2s, of at most %.0fs", maxTimeout.Seconds()))
	}
	return d, nil
}

func (n node) memory() (int64, error) {
	size, err := text.ParseSize(n.Value)
	if err != nil || size <= 0 || size > maxMemory {
		return 0, n.expected("a size such as 64MiB, of at most " + text.Size(maxMemory))
	}
	return size, nil
}

// fuel reads 500000, 500_000 and 5e5.
func (n node) fuel() (int64, error) {
	amount, err := strconv.ParseFloat(strings.ReplaceAll(n.Value, "_", ""), 64)
	if whole := int64(amount); err == nil && amount >= 1 && amount < 1<<53 && float64(whole) == amount {
		return whole, nil
	}
	return 0, n.expected("a whole number above 0 and of at most 15 digits")
}

func (n node) object() ([]byte, error) {
	if n.Kind != yaml.MappingNode {
		return nil, n.expected("a mapping such as {name: Ada}")
	}
	return n.appendJSON(nil)
}

func (n node) list() ([]byte, error) {
	if n.Kind != yaml.SequenceNode {
		return nil, n.expected("a list")
	}
	return n.appendJSON(nil)
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

func (n node) appendJSON(json []byte) (_ []byte, err error) {
	if n.Kind == yaml.ScalarNode {
		return n.appendScalar(json)
	}
	brackets := "[]"
	if n.Kind == yaml.MappingNode {
		brackets = "{}"
	}
	json = append(json, brackets[0])
	for i, item := range n.items {
		if i > 0 {
			json = append(json, ',')
		}
		if n.keys != nil {
			json = append(jsonscan.AppendString(json, n.keys[i].Value), ':')
		}
		if json, err = item.appendJSON(json); err != nil {
			return nil, err
		}
	}
	return append(json, brackets[1]), nil
}

// appendScalar copies a number's digits, so none is rounded. It refuses the
// forms of number that YAML has and JSON lacks: 007 could mean three things.
func (n node) appendScalar(json []byte) ([]byte, error) {
	tag := n.ShortTag()
	numeric := tag == "!!int" || tag == "!!float"
	switch {
	case (numeric || n.Style == 0) && jsonNumber.MatchString(n.Value):
		return append(json, n.Value...), nil
	case numeric:
		return nil, n.errorf("%s is not a number as JSON writes them; write it so, or quote it to make it a string", quote(n.Value))
	case tag == "!!null":
		return append(json, "null"...), nil
	case tag == "!!bool":
		b, err := n.boolean()
		return strconv.AppendBool(json, b), err
	case tag == "!!str", tag == "!!timestamp", tag == "!!merge":
		return jsonscan.AppendString(json, n.Value), nil
	}
	return nil, n.errorf("the tag %s has no meaning in JSON; quote a string that begins with !", quote(tag))
}
