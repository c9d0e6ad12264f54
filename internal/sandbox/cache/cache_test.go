package cache

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

var sample = [][]byte{[]byte("native"), {}, []byte("program")}

func (c Cache) get(key Key) (copies [][]byte) {
	c.Use(key, func(parts [][]byte) {
		for _, part := range parts {
			copies = append(copies, bytes.Clone(part))
		}
	})
	return copies
}

func (c Cache) holds(key Key) bool { return slices.EqualFunc(c.get(key), sample, bytes.Equal) }

func (c Cache) path(key Key) string { return filepath.Join(c.dir, entriesDir, key.fileName()) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func filled(t *testing.T) Cache {
	t.Helper()
	c := At(filepath.Join(t.TempDir(), "new", "cache"))
	if _ = c.Put(Key{1}, sample); !c.holds(Key{1}) || c.get(Key{2}) != nil {
		t.Fatal("the cache does not hold just what was put")
	}
	return c
}

func TestEveryDamageIsAMiss(t *testing.T) {
	c := filled(t)
	whole, err := os.ReadFile(c.path(Key{1}))
	must(t, err)
	for at := range whole {
		altered := bytes.Clone(whole)
		altered[at] ^= 0x10
		for _, content := range [][]byte{whole[:at], altered} {
			if must(t, os.WriteFile(c.path(Key{1}), content, 0o600)); c.get(Key{1}) != nil {
				t.Fatalf("damage at byte %d went unseen", at)
			}
		}
	}
	if must(t, os.WriteFile(c.path(Key{2}), whole, 0o600)); c.get(Key{2}) != nil {
		t.Error("an entry passed for another key's")
	}
}

func TestTheOldestEntriesMakeRoom(t *testing.T) {
	c := filled(t)
	_, size, _ := Usage(c.dir)
	c.limit = 2 * size
	_ = c.Put(Key{2}, sample)
	for age, key := range []Key{{2}, {1}} {
		then := time.Now().Add(-time.Duration(2+age) * staleAfter)
		must(t, os.Chtimes(c.path(key), then, then))
	}
	c.get(Key{1}) // it was the older, and is now the more recently used
	_ = c.Put(Key{3}, sample)
	if !c.holds(Key{1}) || c.holds(Key{2}) || !c.holds(Key{3}) {
		t.Error("the wrong entry was removed")
	}
}

func TestClearRemovesOnlyItsOwnFiles(t *testing.T) {
	c := filled(t)
	other := filepath.Join(c.dir, entriesDir, "notes.txt")
	must(t, os.WriteFile(other, []byte("mine"), 0o600))
	must(t, Clear(c.dir))
	if entries, size, err := Usage(c.dir); entries != 0 || size != 0 || err != nil {
		t.Errorf("%d entries, %d bytes, %v", entries, size, err)
	}
	_, err := os.Stat(other)
	must(t, err)
	must(t, Clear(filepath.Join(c.dir, "absent")))
}
