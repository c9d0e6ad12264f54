// Package ironclaw reads the manifest.toml of a tool written for the IronClaw agent.
//
// Such a tool is a directory: a component, a manifest that lists its operations, and a
// JSON Schema for each. [Bundle] joins them into one component, with the files in a custom
// section. From there on it is a module like any other, and its digest covers them all.
//
// A manifest is the tool author's word. It grants nothing, and names no file outside its
// own directory.
package ironclaw

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/wasmtool/wasmtool/internal/text"
)

// MaxManifestBytes bounds the time that parsing takes. The largest known is 32 KiB.
const MaxManifestBytes = 128 << 10

// Manifest is what we use of a manifest.toml.
type Manifest struct {
	ID, Version, Description string
	Runtime                  struct{ Kind, Module string }
	Tools                    []Tool
}

// Tool is one operation.
type Tool struct {
	// ID is the manifest's own, a dot, and the operation's name.
	ID, Description string
	// Visibility is "model" unless IronClaw keeps the operation for itself.
	Visibility string
	SchemaFile string `toml:"input_schema_ref"`
	// Schema is the content of that file, in a manifest from [ParseSection].
	Schema         []byte `toml:"-"`
	Effects        []string
	NetworkTargets []struct {
		Scheme string
		Host   string `toml:"host_pattern"`
	} `toml:"network_targets"`
	Credentials []Credential
}

// Credential is a secret that the tool expects the host to add to its requests.
type Credential struct {
	Handle   string
	Audience struct{ Scheme, Host string }
	// Injection has a Type such as "header" or "query_param".
	Injection struct{ Type, Name, Prefix string }
}

// Name returns the operation's name.
func (t *Tool) Name() string {
	if _, name, found := strings.Cut(t.ID, "."); found {
		return name
	}
	return t.ID
}

// Parse reads a manifest. Its errors continue a sentence that begins with the file.
func Parse(content []byte) (*Manifest, error) {
	if size := int64(len(content)); size > MaxManifestBytes {
		return nil, fmt.Errorf("is %s; the limit for a manifest is %s", text.SizeOver(size, MaxManifestBytes), text.Size(MaxManifestBytes))
	}
	var m Manifest
	err := toml.NewDecoder(text.NewReader(bytes.NewReader(content))).Decode(&m)
	if invalid, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := invalid.Position()
		return nil, fmt.Errorf("is not an IronClaw manifest: line %d: %.200s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("is not an IronClaw manifest: %w", err)
	case m.Runtime.Kind != "" && m.Runtime.Kind != "wasm":
		return nil, fmt.Errorf(`describes an IronClaw extension of the kind %.40q; only "wasm" can run here`, m.Runtime.Kind)
	case m.Runtime.Module == "" || len(m.Tools) == 0:
		return nil, errors.New("is not the manifest of an IronClaw tool, which has a module under [runtime], and [[tools]]")
	}
	return &m, nil
}

// SchemaFiles lists the schemas that the tools name, each once, in order.
func (m *Manifest) SchemaFiles() (names []string) {
	seen := map[string]bool{"": true}
	for _, tool := range m.Tools {
		if !seen[tool.SchemaFile] {
			names, seen[tool.SchemaFile] = append(names, tool.SchemaFile), true
		}
	}
	return names
}

func asUTF8(content []byte) []byte {
	decoded, _ := io.ReadAll(text.NewReader(bytes.NewReader(content))) // the source cannot fail
	return decoded
}
