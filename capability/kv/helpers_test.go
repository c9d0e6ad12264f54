package kv_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/capability/kv"
)

func storePath(t *testing.T) string { return filepath.Join(t.TempDir(), "state", "kv.db") }

// anyStore is a store in a file or in a database.
type anyStore interface {
	Functions(kv.Options) capability.Set
	Close() error
}

// The tests that hold for every store get it through these two. postgres_test.go
// replaces them, and runs those tests again.
var (
	newLocation  = storePath
	openLocation = func(path string) (anyStore, error) { return kv.Open(path), nil }
)

func open(t *testing.T, location string) anyStore {
	store, err := openLocation(location)
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	return store
}

// call stands in for the runtime during one call of a tool.
type call struct {
	capability.Call
	ctx       context.Context
	functions capability.Set
}

func begin(store anyStore, tool string, quota int64) *call {
	return &call{Call: capability.Call{Tool: tool}, ctx: context.Background(), functions: store.Functions(kv.Options{Quota: quota})}
}

func (c *call) do(function, request string) (string, error) {
	reply, err := c.functions["kv."+function](c.ctx, &c.Call, []byte(request))
	return string(reply), err
}

func (c *call) set(key, value string) error {
	_, err := c.do("set", fmt.Sprintf(`{"key":%q,"value":%s}`, key, value))
	return err
}

func (c *call) delete(key string) error {
	_, err := c.do("delete", fmt.Sprintf(`{"key":%q}`, key))
	return err
}

// get returns a value's JSON text, or "" if there is none.
func (c *call) get(key string) (string, error) {
	reply, err := c.do("get", fmt.Sprintf(`{"key":%q}`, key))
	if err != nil {
		return "", err
	}
	var decoded struct{ Value json.RawMessage }
	err = json.Unmarshal([]byte(reply), &decoded)
	return string(decoded.Value), err
}

// keys lists page after page.
func (c *call) keys(prefix string) (keys []string, err error) {
	for after := ""; ; after = keys[len(keys)-1] {
		reply, err := c.do("list", fmt.Sprintf(`{"prefix":%q,"after":%q}`, prefix, after))
		if err != nil {
			return nil, err
		}
		var page struct {
			Keys []string
			More bool
		}
		err = json.Unmarshal([]byte(reply), &page)
		if keys = append(keys, page.Keys...); err != nil || !page.More {
			return keys, err
		}
	}
}

// save commits keys and values, given in turn.
func save(t *testing.T, store anyStore, tool string, pairs ...string) {
	t.Helper()
	c := begin(store, tool, 0)
	for i := 0; i < len(pairs); i += 2 {
		check(t, c.set(pairs[i], pairs[i+1]))
	}
	check(t, c.End(true))
}

// contents reads all that a tool has.
func contents(store anyStore, tool string) (map[string]string, error) {
	c := begin(store, tool, 0)
	defer func() { _ = c.End(false) }()
	keys, err := c.keys("")
	all := map[string]string{}
	for i := 0; i < len(keys) && err == nil; i++ {
		all[keys[i]], err = c.get(keys[i])
	}
	return all, err
}

func wantContents(t *testing.T, store anyStore, tool, want string) {
	t.Helper()
	if got, err := contents(store, tool); err != nil || fmt.Sprint(got) != "map["+want+"]" {
		t.Errorf("%s has %v, %v; want %s", tool, got, err, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFailure(t *testing.T, err error, code abi.Code, naming string) {
	t.Helper()
	if failure, ok := errors.AsType[*abi.Error](err); !ok || failure.Code != code || !strings.Contains(failure.Message, naming) {
		t.Errorf("got %.300v; want %s naming %q", err, code, naming)
	}
}

// text is a JSON string of that many bytes, quotes included.
func text(size int) string { return `"` + strings.Repeat("x", size-2) + `"` }
