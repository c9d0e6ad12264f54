package yamlnode

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Fields gives the reader for each key that a mapping may have.
type Fields map[string]func(Node) error

// Into makes a row of [Fields] from a parser and the variable for its result.
func Into[T any](target *T, parse func(Node) (T, error)) func(Node) error {
	return func(n Node) (err error) {
		*target, err = parse(n)
		return err
	}
}

// Read reads a mapping, and refuses a key that has no row.
func (f Fields) Read(n Node) error { return f.ReadWithAdvice(n, nil) }

// ReadWithAdvice is Read where some wrong keys are foreseen. Advice says, by key,
// what to write instead.
func (f Fields) ReadWithAdvice(n Node, advice map[string]string) error {
	return n.Entries(func(key, value Node) error {
		if read := f[key.Value]; read != nil {
			return read(value)
		}
		hint := Choices(key.Value, slices.Sorted(maps.Keys(f)))
		if name, _, joined := strings.Cut(key.Value, ":"); joined && f[name] != nil {
			hint = "; put a space after the colon"
		} else if instead, ok := advice[key.Value]; ok {
			hint = "; " + instead
		}
		return key.Errorf("unknown key %s%s", Quote(key.Value), hint)
	})
}

// Text parses any scalar as it was written, so that PORT: 080 keeps its zero.
func Text(n Node) (string, error) {
	if n.Kind != yaml.ScalarNode || n.IsNull() {
		return "", n.Expected("a single value")
	}
	return n.Value, nil
}

// Bool parses true or false.
func Bool(n Node) (b bool, _ error) {
	if n.Kind != yaml.ScalarNode || n.IsNull() || n.Decode(&b) != nil {
		return false, n.Expected("true or false")
	}
	return b, nil
}

// Scalar makes a parser of nodes from a parser of text.
func Scalar[T any](parse func(string) (T, error)) func(Node) (T, error) {
	return func(n Node) (result T, _ error) {
		s, err := Text(n)
		if err != nil {
			return result, err
		}
		if result, err = parse(s); err != nil {
			return result, n.Errorf("%w", err)
		}
		return result, nil
	}
}

// ListOf makes a parser of lists, for which null is empty. An error shows the example.
func ListOf[T any](example string, parse func(Node) (T, error)) func(Node) ([]T, error) {
	return func(n Node) (list []T, _ error) {
		if n.Kind != yaml.SequenceNode && !n.IsNull() {
			return nil, n.Expected("a list such as " + example)
		}
		err := n.items(func(item Node) error {
			parsed, err := parse(item)
			list = append(list, parsed)
			return err
		})
		return list, err
	}
}

// TextMap parses a mapping of any names to [Text].
func TextMap(n Node) (map[string]string, error) {
	texts := map[string]string{}
	return texts, n.Entries(func(key, value Node) (err error) {
		texts[key.Value], err = Text(value)
		return err
	})
}

// Argument parses text that WASI can hand to a guest.
func Argument(n Node) (string, error) {
	if strings.Contains(n.Value, "\x00") {
		return "", n.Errorf("it holds a NUL character, which would end it early; remove that")
	}
	return Text(n)
}

// Environment parses a guest's environment variables.
func Environment(n Node) (map[string]string, error) {
	env := map[string]string{}
	return env, n.Entries(func(key, value Node) (err error) {
		if key.Value == "" || strings.ContainsAny(key.Value, "=\x00") {
			return key.Errorf("%s cannot name a variable; use a name such as UNITS", Quote(key.Value))
		}
		env[key.Value], err = Argument(value)
		return err
	})
}
