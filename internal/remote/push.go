package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/wasmtool/wasmtool/internal/origin"
)

const wasmConfig = "application/vnd.wasm.config.v0+json"

// ErrNoTag refuses a push to anything but a tag in a registry.
var ErrNoTag = errors.New("a module is pushed to a tag, as in oci://registry.example.com/acme/weather:1.2")

// Push uploads a module or a component in the CNCF's layout, and returns the digest
// of its manifest. No time or name goes into that, so the same module always has the
// same digest, and keeps its signature under a new tag.
func (c *Client) Push(ctx context.Context, binary []byte, target origin.Source) (string, error) {
	if !target.IsOCI() || target.Digest != "" {
		return "", ErrNoTag
	}
	if len(binary) < 8 || !bytes.HasPrefix(binary, []byte(wasmMagic)) {
		return "", invalid("the file is not WebAssembly; push the .wasm file that wasmtool build wrote")
	}
	layer := describe(wasmLayer, binary)
	settings := map[string]any{"architecture": "wasm", "os": "wasip1", "layerDigests": []digest.Digest{layer.Digest}}
	// After the magic number come a version and a layer, which is 1 in a component.
	if binary[6] == 1 {
		settings["os"], settings["component"] = "wasip2", struct{}{}
	}
	config, err := json.Marshal(settings)
	if err != nil {
		return "", err
	}
	manifest, err := json.Marshal(oci.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: oci.MediaTypeImageManifest,
		Config: describe(wasmConfig, config), Layers: []oci.Descriptor{layer},
	})
	if err != nil {
		return "", err
	}
	top := describe(oci.MediaTypeImageManifest, manifest)
	return top.Digest.String(), c.run(ctx, "push to", target, func(ctx context.Context, s *session) error {
		if err := s.upload(ctx, describe(wasmConfig, config), config); err != nil {
			return err
		}
		if err := s.upload(ctx, layer, binary); err != nil {
			return err
		}
		return s.repository.PushReference(ctx, top, bytes.NewReader(manifest), target.Tag)
	})
}

func (s *session) upload(ctx context.Context, blob oci.Descriptor, content []byte) error {
	if exists, err := s.repository.Blobs().Exists(ctx, blob); exists || err != nil {
		return err
	}
	return s.repository.Blobs().Push(ctx, blob, bytes.NewReader(content))
}

func describe(mediaType string, content []byte) oci.Descriptor {
	return oci.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(content), Size: int64(len(content))}
}
