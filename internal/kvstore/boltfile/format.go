package boltfile

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"slices"
	"strconv"
	"strings"

	bolt "go.etcd.io/bbolt"

	"github.com/wasmtool/wasmtool/internal/kvstore/txn"
)

// The file is a bbolt database of two buckets; docs/guides/storage.md has the layout.
const (
	formatVersion = 1
	formatBucket  = "wasmtool.kv"
	versionKey    = "version"
	dataBucket    = "data"
	// usageKey, which no tool can name, holds how much of its quota a space uses.
	usageKey = ""
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum covers an entry's key and value, since bbolt checks neither.
func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

func seal(key, value []byte) []byte {
	sealed := binary.BigEndian.AppendUint32(make([]byte, 0, crc32.Size+len(value)), checksum(key, value))
	return append(sealed, value...)
}

func unseal(key, sealed []byte) ([]byte, error) {
	if len(sealed) <= crc32.Size || binary.BigEndian.Uint32(sealed) != checksum(key, sealed[crc32.Size:]) {
		return nil, errDamaged("an entry does not match its checksum")
	}
	return sealed[crc32.Size:], nil
}

func writeFormat(tx *bolt.Tx) error {
	format, err := tx.CreateBucket([]byte(formatBucket))
	if err != nil {
		return err
	}
	if _, err := tx.CreateBucket([]byte(dataBucket)); err != nil {
		return err
	}
	return format.Put([]byte(versionKey), []byte(strconv.Itoa(formatVersion)))
}

// dataOf returns the bucket of entries, if the file has our format.
func dataOf(tx *bolt.Tx) (*bolt.Bucket, error) {
	format, data := tx.Bucket([]byte(formatBucket)), tx.Bucket([]byte(dataBucket))
	if format == nil {
		return nil, errForeign()
	}
	switch version, err := strconv.Atoi(string(format.Get([]byte(versionKey)))); {
	case err != nil || version < 1:
		return nil, errDamaged("it has no format version")
	case version > formatVersion:
		return nil, errNewer(version)
	case data == nil:
		return nil, errDamaged("its entries are missing")
	}
	return data, nil
}

// checkEntries finds an entry that has changed or gone.
func checkEntries(data *bolt.Bucket) error {
	var unaccounted int64
	err := data.ForEach(func(key, sealed []byte) error {
		value, err := unseal(key, sealed)
		if err != nil {
			return err
		}
		if _, own, _ := bytes.Cut(key, []byte{endOfSpace}); string(own) != usageKey {
			unaccounted += txn.Cost(len(own), len(value))
			return nil
		}
		used, err := parseUsed(value)
		unaccounted -= used
		return err
	})
	if err == nil && unaccounted != 0 {
		return errDamaged("some entries are missing")
	}
	return err
}

func parseUsed(value []byte) (int64, error) {
	used, err := strconv.ParseInt(string(value), 10, 64)
	if err != nil {
		return 0, errDamaged("a tool's total is not a number")
	}
	return used, nil
}

// These bytes never occur in UTF-8, so no name or key can pass for another's.
const (
	endOfSpace = 0xFF   // parts a space's name from its keys
	separator  = "\xFE" // parts the fields of a space's name
)

// nameOf is a space's name in the file. That of a shared space is the tool's own.
func nameOf(space txn.Space) string {
	if space.Per == "" {
		return space.Tool
	}
	return space.Tool + separator + space.Per + separator + space.Owner
}

func spaceNamed(name string) (space txn.Space) {
	space.Tool, name, _ = strings.Cut(name, separator)
	space.Per, space.Owner, _ = strings.Cut(name, separator)
	return space
}

// keyspace is one space's part of the file, for the length of one read or commit.
type keyspace struct {
	data   *bolt.Bucket // nil while there is no file
	prefix []byte
}

func keyspaceOf(data *bolt.Bucket, name string) keyspace {
	return keyspace{data: data, prefix: append([]byte(name), endOfSpace)}
}

func (k keyspace) full(key string) []byte { return append(slices.Clip(k.prefix), key...) }

func (k keyspace) sealed(key string) []byte {
	if k.data == nil {
		return nil
	}
	return k.data.Get(k.full(key))
}

// get returns nil for a missing key. The value lies in the file's mapping.
func (k keyspace) get(key string) ([]byte, error) {
	sealed := k.sealed(key)
	if sealed == nil {
		return nil, nil
	}
	return unseal(k.full(key), sealed)
}

func (k keyspace) costOf(key string) int64 {
	return txn.Cost(len(key), max(0, len(k.sealed(key))-crc32.Size))
}

// put stores a value, or deletes the key if that is nil.
func (k keyspace) put(key string, value []byte) error {
	full := k.full(key)
	if value == nil {
		return k.data.Delete(full)
	}
	return k.data.Put(full, seal(full, value))
}

func (k keyspace) used() (int64, error) {
	value, err := k.get(usageKey)
	if value == nil {
		return 0, err
	}
	return parseUsed(value)
}

func (k keyspace) setUsed(used int64) error {
	if used == 0 {
		return k.put(usageKey, nil)
	}
	return k.put(usageKey, strconv.AppendInt(nil, used, 10))
}

// scan yields in order the keys that begin with prefix and sort after after.
func (k keyspace) scan(prefix, after string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if k.data == nil {
			return
		}
		cursor, within := k.data.Cursor(), k.full(prefix)
		for full, _ := cursor.Seek(k.full(max(prefix, after))); bytes.HasPrefix(full, within); full, _ = cursor.Next() {
			if key := string(full[len(k.prefix):]); key > after && !yield(key) {
				return
			}
		}
	}
}
