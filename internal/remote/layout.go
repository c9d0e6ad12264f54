package remote

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	wasmLayer = "application/wasm"
	// pluginFile is where hyper-mcp's container images keep their module.
	pluginFile = "plugin.wasm"
	// archiveSlack is what an image's layers may hold beside the module.
	archiveSlack = 16 << 20
	maxLayers    = 64
)

// rawLayers are the types of a layer that is a module as it stands.
var rawLayers = []string{
	wasmLayer,
	"application/vnd.wasm.component.v1",
	"application/vnd.bytecodealliance.wasm.component.layer.v0+wasm",
	"application/vnd.wasm.content.layer.v1+wasm",
	"application/vnd.module.wasm.content.layer.v1+wasm",
}

// choosePlatform picks from an index the image for WebAssembly, or else the one
// for linux/amd64, which is how hyper-mcp labels its plugins, or else the first.
func choosePlatform(images []oci.Descriptor) oci.Descriptor {
	for _, architecture := range []string{"wasm", "amd64"} {
		for _, image := range images {
			if image.Platform != nil && image.Platform.Architecture == architecture {
				return image
			}
		}
	}
	return images[0]
}

// moduleIn downloads the module among an image's layers. Any other layer, such as
// a policy, is left alone, since nothing that comes with a module grants anything.
func (s *session) moduleIn(ctx context.Context, layers []oci.Descriptor, limit int64) ([]byte, error) {
	if len(layers) > maxLayers {
		return nil, invalid("it has %d layers, and a module's image may have %d", len(layers), maxLayers)
	}
	var raw, archives []oci.Descriptor
	for _, layer := range layers {
		switch {
		case slices.Contains(rawLayers, layer.MediaType):
			raw = append(raw, layer)
		case strings.Contains(layer.MediaType, ".tar"):
			archives = append(archives, layer)
		}
	}
	switch {
	case len(raw) > 1:
		return nil, invalid("it holds %d modules, and a tool is one; push each under a name of its own", len(raw))
	case len(raw) == 0 && len(archives) > 0:
		return s.unpack(ctx, archives, limit)
	case len(raw) == 0 && len(layers) == 1: // hyper-mcp's artifact, whose layer may have any type
		raw = layers
	case len(raw) == 0:
		return nil, errNoModule
	}
	if raw[0].Size > limit {
		return nil, moduleTooLarge(limit)
	}
	return s.blob(ctx, raw[0], true)
}

var errNoModule = invalid("it holds no module: there is no layer of type %s, and no /%s", wasmLayer, pluginFile)

// unpack finds the plugin in tar layers, of which the last wins. They share one
// allowance for what is downloaded, and one for what it unpacks to.
func (s *session) unpack(ctx context.Context, layers []oci.Descriptor, limit int64) ([]byte, error) {
	allowance := limit + archiveSlack
	download, unpacked := allowance, &io.LimitedReader{N: allowance}
	for _, layer := range slices.Backward(layers) {
		if download -= layer.Size; download < 0 {
			return nil, tooLarge("its archive", allowance)
		}
		content, err := s.blob(ctx, layer, true)
		// oras push labels any file as a tar unless it is told otherwise.
		if err != nil || bytes.HasPrefix(content, []byte(wasmMagic)) {
			if int64(len(content)) > limit {
				return nil, moduleTooLarge(limit)
			}
			return content, err
		}
		module, err := findPlugin(content, unpacked, limit)
		_, explained := errors.AsType[*abi.Error](err)
		switch {
		case unpacked.N <= 0:
			return nil, tooLarge("what its archive unpacks to", allowance)
		case err != nil && !explained:
			return nil, invalid("a layer is not a tar archive, plain or gzipped: %s", quoted(err))
		case err != nil || module != nil:
			return module, err
		}
	}
	return nil, errNoModule
}

// findPlugin reads a whole archive through unpacked, and returns nil if the plugin
// is not in it. No entry is ever written to disk.
func findPlugin(archive []byte, unpacked *io.LimitedReader, limit int64) (module []byte, err error) {
	if unpacked.R = bytes.NewReader(archive); bytes.HasPrefix(archive, []byte("\x1f\x8b")) {
		if unpacked.R, err = gzip.NewReader(unpacked.R); err != nil {
			return nil, err
		}
	}
	for entries := tar.NewReader(unpacked); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return module, nil
		} else if err != nil {
			return nil, err
		}
		switch name := path.Clean(strings.TrimLeft(entry.Name, "/")); {
		case !fs.ValidPath(name):
			return nil, invalid("the path %q leaves its archive; do not trust this image", text.Clip(entry.Name, maxQuoted))
		case name != pluginFile:
		case entry.Typeflag != tar.TypeReg:
			return nil, invalid("its /%s is a link, or something else that is no file", pluginFile)
		case entry.Size > limit:
			return nil, moduleTooLarge(limit)
		default:
			if module, err = io.ReadAll(entries); err != nil {
				return nil, err
			}
		}
	}
}
