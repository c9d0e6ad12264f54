package txn

import (
	"encoding/json"

	"github.com/wasmtool/wasmtool/abi"
)

// request holds the checked arguments of any of the four functions.
type request struct {
	key, prefix, after string
	value              []byte // JSON text, which is never decoded
}

func parseRequest(function string, text []byte) (req request, err error) {
	// A struct would also take "KEY" for "key".
	var fields map[string]json.RawMessage
	if json.Unmarshal(text, &fields) != nil {
		return req, abi.Errorf(abi.InvalidInput, "the request to %s must be a JSON object", function)
	}
	if function == "kv.list" {
		if req.prefix, err = keyField(function, fields, "prefix"); err == nil {
			req.after, err = keyField(function, fields, "after")
		}
		return req, err
	}
	req.value = fields["value"]
	switch req.key, err = keyField(function, fields, "key"); {
	case err != nil:
		return req, err
	case req.key == "":
		return req, abi.Errorf(abi.InvalidInput, `%s needs a "key": a string of 1 to %d bytes`, function, maxKeyBytes)
	case function == "kv.set" && req.value == nil:
		return req, abi.Errorf(abi.InvalidInput, `kv.set needs a "value", which may be any JSON; kv.delete removes a key`)
	}
	return req, nil
}

// keyField reads a key or a part of one. Absent and null both give "".
func keyField(function string, fields map[string]json.RawMessage, name string) (key string, err error) {
	if raw := fields[name]; raw != nil && json.Unmarshal(raw, &key) != nil {
		return "", abi.Errorf(abi.InvalidInput, "the %q of %s must be a string", name, function)
	}
	if len(key) > maxKeyBytes {
		return "", abi.Errorf(abi.TooLarge, "the %q of %s has %d bytes; the limit is %d", name, function, len(key), maxKeyBytes)
	}
	return key, nil
}
