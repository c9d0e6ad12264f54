package kv_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
)

func TestValuesComeBackAsTheyWentIn(t *testing.T) {
	store := open(t, newLocation(t))
	for _, value := range []string{`null`, `false`, `""`, `9007199254740993`, `1.10e400`, `{"b": [1, {}], "a":"<\u00e9>"}`} {
		save(t, store, "t", "k", value)
		c := begin(store, "t", 0)
		if got, err := c.do("get", `{"key":"k"}`); got != `{"found":true,"value":`+value+`}` {
			t.Errorf("%s came back in %s, %v", value, got, err)
		}
		if got, err := c.do("get", `{"key":"K"}`); got != `{"found":false}` {
			t.Errorf("a missing key gave %s, %v", got, err)
		}
		check(t, c.End(true))
	}
}

func TestKeysArePrivateToEachTool(t *testing.T) {
	store := open(t, newLocation(t))
	save(t, store, "a", "bc", "1", "k", "1")
	save(t, store, "ab", "c", "2", "k", "2")
	other := begin(store, "b", 0)
	check(t, other.delete("k"))
	check(t, other.End(true))
	wantContents(t, store, "a", "bc:1 k:1")
	wantContents(t, store, "ab", "c:2 k:2")
	wantContents(t, store, "A", "")
	wantContents(t, store, "b", "")
}

func TestQuota(t *testing.T) {
	const quota = 2 * (1 + 100 + 64)
	store := open(t, newLocation(t))
	save(t, store, "other", "k", text(1000))
	c := begin(store, "t", quota)
	check(t, c.set("a", text(100)))
	wantFailure(t, c.set("b", text(101)), abi.TooLarge, "331 bytes, and its quota is 330; delete keys, or raise grants.kv.quota")
	check(t, c.set("b", text(100)))
	check(t, c.End(true))

	c = begin(store, "t", quota)
	wantFailure(t, c.set("c", "0"), abi.TooLarge, "quota")
	check(t, c.set("a", text(100)))
	check(t, c.delete("b"))
	check(t, c.set("c", text(100)))
	check(t, c.End(true))

	lowered := begin(store, "t", 10)
	wantFailure(t, lowered.set("a", text(101)), abi.TooLarge, "quota is 10")
	check(t, lowered.set("a", "1"))
	check(t, lowered.delete("c"))
	check(t, lowered.End(true))
	wantContents(t, store, "t", "a:1")

	byDefault := begin(store, "new", 0)
	wantFailure(t, byDefault.set("k", text(16<<20-64)), abi.TooLarge, "quota is 16777216")
	check(t, byDefault.End(false))
}

func TestBadRequestsAreRefused(t *testing.T) {
	c := begin(open(t, newLocation(t)), "t", 0)
	c.MaxReply = 100
	for _, test := range []struct {
		function, request string
		code              abi.Code
		naming            string
	}{
		{"get", `{}`, abi.InvalidInput, `kv.get needs a "key"`},
		{"get", `{"KEY":"k"}`, abi.InvalidInput, `needs a "key"`},
		{"set", `{"key":"","value":0}`, abi.InvalidInput, `needs a "key"`},
		{"delete", `{"key":1}`, abi.InvalidInput, "must be a string"},
		{"set", `{"key":"k"}`, abi.InvalidInput, `needs a "value"`},
		{"list", `{"after":[]}`, abi.InvalidInput, `"after" of kv.list`},
		{"get", `{"key":` + text(1025+2) + `}`, abi.TooLarge, "1025 bytes; the limit is 1024"},
		{"set", `{"key":"k","value":` + text(78) + `}`, abi.TooLarge, "lets kv.get return 77"},
	} {
		_, err := c.do(test.function, test.request)
		wantFailure(t, err, test.code, test.naming)
	}
	check(t, c.set(strings.Repeat("k", 1024), text(77)))
	check(t, c.End(true))
}

func TestListingComesInPages(t *testing.T) {
	store := open(t, newLocation(t))
	var pairs []string
	for i := range 1001 {
		pairs = append(pairs, fmt.Sprintf("%04d", i), "0")
	}
	save(t, store, "t", pairs...)
	c := begin(store, "t", 0)
	if got, err := c.do("list", `{}`); !strings.HasSuffix(got, `"0999"],"more":true}`) {
		t.Errorf("got %s, %v", got, err)
	}
	c.MaxReply = 40
	for request, want := range map[string]string{
		`{"prefix":"001","after":null}`:   `{"keys":["0010","0011"],"more":true}`,
		`{"prefix":"001","after":"0017"}`: `{"keys":["0018","0019"],"more":false}`,
		`{"prefix":"001","after":"2"}`:    `{"keys":[],"more":false}`,
	} {
		if got, err := c.do("list", request); got != want {
			t.Errorf("%s gave %s, %v", request, got, err)
		}
	}
	check(t, c.End(true))
}

// Each call opens the file anew, so the check of its pages sees every shape of
// tree that these writes make, and must accept them all.
func TestStoreAgreesWithAMap(t *testing.T) {
	const quota = 200_000
	random, path := rand.New(rand.NewPCG(1, 2)), newLocation(t)
	saved := map[string]map[string]string{"a": {}, "b": {}}
	var refused int
	for round := range 32 {
		tool := string(rune('a' + random.IntN(2)))
		c, model := begin(open(t, path), tool, quota), maps.Clone(saved[tool])
		for range random.IntN(200) {
			n := random.IntN(200)
			key := fmt.Sprint(n, strings.Repeat("-", n%5*200))
			if shrinking := round/8%2 == 1; random.IntN(10) > 0 == shrinking {
				check(t, c.delete(key))
				delete(model, key)
				continue
			}
			value, used := text(2+random.IntN(1<<random.IntN(15))), 0
			for k, v := range model {
				if k != key {
					used += len(k) + len(v) + 64
				}
			}
			if err := c.set(key, value); used+len(key)+len(value)+64 > quota {
				wantFailure(t, err, abi.TooLarge, "quota")
				refused++
			} else {
				check(t, err)
				model[key] = value
			}
		}
		prefix := fmt.Sprint(random.IntN(10))
		want := slices.DeleteFunc(slices.Sorted(maps.Keys(model)), func(key string) bool { return !strings.HasPrefix(key, prefix) })
		c.MaxReply = 2000
		if got, err := c.keys(prefix); err != nil || !slices.Equal(got, want) {
			t.Fatalf("round %d lists %.5q, %v; want %.5q", round, got, err, want)
		}
		succeeds := random.IntN(4) > 0
		if check(t, c.End(succeeds)); succeeds {
			saved[tool] = model
		}
		if got, err := contents(open(t, path), tool); err != nil || !maps.Equal(got, saved[tool]) {
			t.Fatalf("round %d left %d keys, %v; want %d", round, len(got), err, len(saved[tool]))
		}
	}
	if refused == 0 {
		t.Error("no write reached the quota")
	}
}

func TestAnEmptiedStoreIsNotDamaged(t *testing.T) {
	path := newLocation(t)
	save(t, open(t, path), "t", "a", text(9000), "b", text(9000))
	c := begin(open(t, path), "t", 0)
	check(t, errors.Join(c.delete("a"), c.delete("b"), c.End(true)))
	wantContents(t, open(t, path), "t", "")
}

func TestTheFileIsMadeByTheFirstWrite(t *testing.T) {
	path := storePath(t)
	store := open(t, path)
	if _, err := os.Stat(filepath.Dir(path)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("Open made the folder: %v", err)
	}
	wantContents(t, store, "t", "")
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a read made the file: %v", err)
	}
	save(t, store, "t", "k", "1")
	wantContents(t, open(t, path), "t", "k:1")
}

func TestAClosedStoreIsUnavailable(t *testing.T) {
	path := newLocation(t)
	store := open(t, path)
	c := begin(store, "t", 0)
	check(t, c.set("k", "1"))
	check(t, store.Close())
	wantFailure(t, c.End(true), abi.Unavailable, "closed")
	wantFailure(t, begin(store, "t", 0).set("k", "1"), abi.Unavailable, "closed")
	wantContents(t, open(t, path), "t", "")
}
