package cache

import (
	"bytes"
	"encoding/binary"
	"io"
	"runtime/debug"

	"github.com/cespare/xxhash/v2"
)

// An entry is this line, its key, each part behind its length, and a checksum
// of all those. The checksum detects damage. Only the directory's permissions stop
// tampering, since whoever can write an entry can recompute any unkeyed digest.
const magic = "wasmtool cache 1\n"

const wordSize = 8

func word(value uint64) []byte { return binary.LittleEndian.AppendUint64(nil, value) }

func writeEntry(w io.Writer, key Key, parts [][]byte) error {
	pieces := [][]byte{[]byte(magic), key[:]}
	for _, part := range parts {
		pieces = append(pieces, word(uint64(len(part))), part)
	}
	checksum := xxhash.New()
	both := io.MultiWriter(w, checksum)
	for _, piece := range pieces {
		if _, err := both.Write(piece); err != nil {
			return err
		}
	}
	_, err := w.Write(word(checksum.Sum64()))
	return err
}

func decodeEntry(key Key, content []byte) (parts [][]byte) {
	// Reading a mapped file faults if the disk fails, or if the file is cut short.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	end := len(content) - wordSize
	if end < 0 || xxhash.Sum64(content[:end]) != binary.LittleEndian.Uint64(content[end:]) {
		return nil
	}
	rest, ok := bytes.CutPrefix(content[:end], append([]byte(magic), key[:]...))
	if !ok {
		return nil
	}
	for len(rest) > 0 {
		if len(rest) < wordSize || binary.LittleEndian.Uint64(rest) > uint64(len(rest)-wordSize) {
			return nil
		}
		size := int(binary.LittleEndian.Uint64(rest))
		parts, rest = append(parts, rest[wordSize:wordSize+size]), rest[wordSize+size:]
	}
	return parts
}
