// Package lockfile reads and writes wasmtool.lock, which stands beside a config and
// says exactly what each of its remote tools is.
//
// The file is JSON, indented for review in a diff. It is read at every start, so what
// a tool said of itself stays unparsed until that tool is loaded. Keys that this
// release does not know are ignored; a change that it must not ignore raises the version.
package lockfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/origin"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	version  = 1
	maxBytes = 64 << 20
)

// Lock holds the locked tools by name.
type Lock map[string]Entry

// Entry is one tool, as it was when somebody accepted it.
type Entry struct {
	// Source is where the module came from, and Digest what that led to: a manifest
	// or an index in a registry, and otherwise the file itself.
	Source string `json:"source"`
	Digest string `json:"digest"`
	// SHA256, in hexadecimal, is the digest of the module.
	SHA256     string           `json:"sha256"`
	Signer     origin.Signature `json:"signer,omitzero"`
	Convention string           `json:"convention"`
	// Imports are the module's, and Reach the kinds of grant that they can use.
	Imports []string `json:"imports"`
	Reach   []string `json:"reach"`
	// Manifest is what the tool said of itself: an abi.Manifest.
	Manifest json.RawMessage `json:"manifest"`
	// HostDescribed is set if no guest code had a say in Manifest. The digest then fixes
	// the module's part of it. The rest is the config's wording or ours, which may change.
	HostDescribed bool `json:"hostDescribed,omitempty"`
}

// Path returns the place of a config's lock.
func Path(configFile string) string { return filepath.Join(filepath.Dir(configFile), "wasmtool.lock") }

// Read reads a lock. One that does not exist is empty.
func Read(path string) (Lock, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Lock{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("the lock cannot be read: %w", err)
	}
	defer func() { _ = file.Close() }()
	lock, err := parse(file)
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return lock, nil
}

func parse(r io.Reader) (Lock, error) {
	const wayOut = "restore the file, or delete it and run wasmtool update"
	content, err := io.ReadAll(io.LimitReader(text.NewReader(r), maxBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(content) > maxBytes:
		return nil, fmt.Errorf("it is over the limit of %s; %s", text.Size(maxBytes), wayOut)
	}
	if err := jsonscan.Check(content, jsonscan.Limits{}); err != nil {
		if bytes.Contains(content, []byte("\n<<<<<<<")) {
			return nil, errors.New("it has a merge conflict; take either side, and run wasmtool update")
		}
		return nil, fmt.Errorf("it is not JSON (%w); %s", err, wayOut)
	}
	if found := string(jsonscan.Field(content, "version")); found != fmt.Sprint(version) {
		return nil, fmt.Errorf("this wasmtool reads version %d, not %s; use a newer wasmtool, or %s", version, text.Printable(text.Clip(cmp.Or(found, "a file with none"), 20)), wayOut)
	}
	tools := jsonscan.Field(content, "tools")
	if !jsonscan.IsObject(tools) {
		return nil, fmt.Errorf("it has no object named tools; %s", wayOut)
	}
	lock := Lock{}
	for name, value := range jsonscan.Members(tools) {
		if lock[string(name)], err = parseEntry(value); err != nil {
			return nil, fmt.Errorf("tool %q: %w; %s", text.Clip(string(name), 128), err, wayOut)
		}
	}
	return lock, nil
}

// parseEntry goes key by key, so that encoding/json never scans the manifest.
func parseEntry(object []byte) (e Entry, _ error) {
	if !jsonscan.IsObject(object) {
		return e, errors.New("it is not an object")
	}
	fields := map[string]any{
		"source": &e.Source, "digest": &e.Digest, "sha256": &e.SHA256, "signer": &e.Signer,
		"convention": &e.Convention, "imports": &e.Imports, "reach": &e.Reach, "hostDescribed": &e.HostDescribed,
	}
	for key, value := range jsonscan.Members(object) {
		if field := fields[string(key)]; field != nil && json.Unmarshal(value, field) != nil {
			return e, fmt.Errorf("its %s has the wrong type", key)
		} else if string(key) == "manifest" {
			e.Manifest = value
		}
	}
	if !origin.IsDigest(e.Digest) || !origin.IsDigest("sha256:"+e.SHA256) || !jsonscan.IsObject(e.Manifest) {
		return e, errors.New("its digest, sha256 or manifest is missing or malformed")
	}
	return e, nil
}

// Encode returns the content of the file, and refuses what [Read] would.
func (l Lock) Encode() ([]byte, error) {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(struct {
		Version int  `json:"version"`
		Tools   Lock `json:"tools"`
	}{version, l})
	if err != nil {
		return nil, err
	}
	content := text.VisibleJSON(plain.String()) // for whoever reviews the lock
	if _, err := parse(bytes.NewReader(content)); err != nil {
		return nil, fmt.Errorf("what the tools say of themselves does not fit in a lock, which holds %s", text.Size(maxBytes))
	}
	return content, nil
}
