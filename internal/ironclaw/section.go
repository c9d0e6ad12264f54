package ironclaw

import (
	"encoding/binary"
	"errors"
)

// The custom section holds a version byte and then, each after its length, the manifest
// and its [Manifest.SchemaFiles] as they were on disk. Users pin the digest of the result,
// so these bytes must never change for the same files.
const (
	sectionName    = "wasmtool-manifest"
	sectionVersion = 1
)

var errDamaged = errors.New("is damaged, or from a later release of wasmtool")

// Bundle returns the component with a section that holds the manifest and its schemas.
func Bundle(component, manifest []byte, schemas [][]byte) []byte {
	section := appendSized(append(appendSized(nil, []byte(sectionName)), sectionVersion), manifest)
	for _, schema := range schemas {
		section = appendSized(section, schema)
	}
	const customSection = 0
	return appendSized(append(component, customSection), section)
}

func appendSized(to, data []byte) []byte {
	return append(binary.AppendUvarint(to, uint64(len(data))), data...)
}

// ParseSection reads the content of that section, after its name. Any component may have
// one, so it is trusted no more than a file. Its errors are worded as those of [Parse].
func ParseSection(section []byte) (*Manifest, error) {
	if len(section) == 0 || section[0] != sectionVersion {
		return nil, errDamaged
	}
	content, rest, err := cutSized(section[1:])
	if err != nil {
		return nil, err
	}
	m, err := Parse(content)
	if err != nil {
		return nil, err
	}
	schemas := map[string][]byte{}
	for _, name := range m.SchemaFiles() {
		if content, rest, err = cutSized(rest); err != nil {
			return nil, err
		}
		schemas[name] = asUTF8(content)
	}
	for n := range m.Tools {
		m.Tools[n].Schema = schemas[m.Tools[n].SchemaFile]
	}
	return m, nil
}

func cutSized(data []byte) (first, rest []byte, err error) {
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data)-n) {
		return nil, nil, errDamaged
	}
	return data[n:][:size], data[n:][size:], nil
}
