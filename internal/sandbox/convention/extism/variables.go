package extism

import (
	"encoding/base64"
	"unicode/utf8"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// variableOverhead is what a variable costs beside its name and value.
const variableOverhead = 128

// variables are a plugin's variables in memory. A deleted one stays, with no
// value, to hide the one that start-up set.
type variables struct {
	values map[string][]byte
	size   int64
}

// stored reports whether variables go to the key-value store. Start-up has no
// grants, so those that it sets are in the snapshot instead.
func (s *session) stored() bool { return s.Storage && s.calling }

func (s *session) getVariable(stack []uint64) error {
	name, err := s.take(stack[0])
	if err != nil {
		return err
	}
	value, found := s.variables.values[string(name)]
	if !found && s.stored() {
		if value, found, err = s.fetch(name); err != nil {
			return err
		}
	}
	if !found {
		value = s.origin.variables.values[string(name)]
	}
	stack[0], err = s.give(value)
	return err
}

func (s *session) setVariable(stack []uint64) error {
	name, err := s.take(stack[0])
	if err != nil {
		return err
	}
	value, err := s.take(stack[1])
	if err != nil {
		return err
	}
	if err := s.remember(string(name), value); err != nil || !s.stored() {
		return err
	}
	return s.store(name, value)
}

func (s *session) remember(name string, value []byte) error {
	v := &s.variables
	old, known := v.values[name]
	if _, hides := s.origin.variables.values[name]; value == nil && !hides {
		if known {
			delete(v.values, name)
			v.size -= int64(len(name) + len(old) + variableOverhead)
		}
		return nil
	}
	more := len(value) - len(old)
	if !known {
		more += len(name) + variableOverhead
	}
	if err := s.needRoom(s.arena.footprint(0), int64(more)); err != nil {
		return err
	}
	if v.values == nil {
		v.values = map[string][]byte{}
	}
	v.values[name], v.size = value, v.size+int64(more)
	return nil
}

// keyRequest begins a request about a variable. The key holds the version of
// this format, in which a value is a string in base64.
func keyRequest(name []byte) []byte {
	key := "extism/1/text/" + string(name)
	if !utf8.Valid(name) {
		key = "extism/1/base64/" + base64.StdEncoding.EncodeToString(name)
	}
	return jsonscan.AppendString([]byte(`{"key":`), key)
}

func (s *session) store(name, value []byte) error {
	function, request := "kv.delete", keyRequest(name)
	if value != nil {
		function, request = "kv.set", appendBase64(append(request, `,"value":`...), value)
	}
	_, err := s.callHost(function, append(request, '}'))
	return err
}

func (s *session) fetch(name []byte) (value []byte, found bool, err error) {
	reply, err := s.callHost("kv.get", append(keyRequest(name), '}'))
	if err != nil || string(jsonscan.Field(reply, "found")) != "true" {
		return nil, false, err
	}
	value, found = readBase64(jsonscan.Field(reply, "value"))
	if !found {
		return nil, false, abi.Errorf(abi.Unavailable, "the stored value of the plugin's variable %q is not a string in base64", name)
	}
	return value, true, nil
}

func appendBase64(to, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(to, '"'), data), '"')
}

func readBase64(raw []byte) ([]byte, bool) {
	encoded, isText := jsonscan.String(raw)
	data, err := base64.StdEncoding.DecodeString(encoded)
	return data, isText && err == nil
}
