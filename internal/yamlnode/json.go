package yamlnode

import (
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// JSON parses any node as compact JSON, with the keys in the order of [Node.Entries].
func JSON(n Node) ([]byte, error) { return appendJSON(nil, n) }

func appendJSON(json []byte, n Node) (_ []byte, err error) {
	if n.Kind == yaml.ScalarNode {
		return appendScalar(json, n)
	}
	separator := ""
	if n.Kind == yaml.SequenceNode {
		json = append(json, '[')
		err = n.items(func(item Node) (err error) {
			json, err = appendJSON(append(json, separator...), item)
			separator = ","
			return err
		})
		return append(json, ']'), err
	}
	json = append(json, '{')
	err = n.Entries(func(key, value Node) (err error) {
		json = jsonscan.AppendString(append(json, separator...), key.Value)
		json, err = appendJSON(append(json, ':'), value)
		separator = ","
		return err
	})
	return append(json, '}'), err
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

// appendScalar copies a number's digits, so none is rounded. It refuses the
// forms of number that YAML has and JSON lacks: 007 could mean three things.
func appendScalar(json []byte, n Node) ([]byte, error) {
	tag := n.ShortTag()
	numeric := tag == "!!int" || tag == "!!float"
	switch {
	case (numeric || n.Style == 0) && jsonNumber.MatchString(n.Value):
		return append(json, n.Value...), nil
	case numeric:
		return nil, n.Errorf("%s is not a number as JSON writes them; write it so, or quote it to make it a string", Quote(n.Value))
	case tag == "!!null":
		return append(json, "null"...), nil
	case tag == "!!bool":
		b, err := Bool(n)
		return strconv.AppendBool(json, b), err
	case tag == "!!str", tag == "!!timestamp", tag == "!!merge":
		return jsonscan.AppendString(json, n.Value), nil
	}
	return nil, n.Errorf("the tag %s has no meaning in JSON; quote a string that begins with !", Quote(tag))
}
