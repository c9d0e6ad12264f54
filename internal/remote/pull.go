package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"

	"github.com/wasmtool/wasmtool/internal/origin"
)

const wasmMagic = "\x00asm"

// Module is what a source held when it was pulled.
type Module struct {
	Binary []byte
	// Digest is that of the manifest or index that the reference led to, and so what a
	// signature covers. For an https:// file it is the file's own.
	Digest    string
	Signature origin.Signature
}

// Pull downloads a module of at most limit bytes. If there is a signer, the signature
// is checked first, so nothing that it does not cover is unpacked.
func (c *Client) Pull(ctx context.Context, source origin.Source, signer origin.Signer, limit int64) (module Module, err error) {
	if err := signer.Check(source); err != nil {
		return module, err
	}
	signature, key, err := signer.Load()
	if err != nil {
		return module, err
	}
	err = c.run(ctx, "fetch", source, func(ctx context.Context, s *session) (err error) {
		if source.IsOCI() {
			module, err = s.pullImage(ctx, verifier{s, signature, key}, limit)
		} else {
			module, err = s.pullFile(ctx, limit)
		}
		if err == nil && !bytes.HasPrefix(module.Binary, []byte(wasmMagic)) {
			return invalid("what it holds is not WebAssembly; check that the address is that of the module itself")
		}
		return err
	})
	module.Signature = signature
	return module, err
}

// Fetch is Pull for a source that is locked, whose signature was checked when it was added.
func (c *Client) Fetch(ctx context.Context, source string, limit int64) ([]byte, error) {
	parsed, err := origin.Parse(source)
	if err != nil {
		return nil, err
	}
	module, err := c.Pull(ctx, parsed, origin.Signer{}, limit)
	if err != nil {
		return nil, err
	}
	return module.Binary, nil
}

func (s *session) pullFile(ctx context.Context, limit int64) (Module, error) {
	response, err := s.get(ctx, s.source.URL)
	if err != nil {
		return Module{}, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return Module{}, s.explainStatus(response.StatusCode)
	}
	if response.ContentLength > limit {
		return Module{}, moduleTooLarge(limit)
	}
	binary, err := io.ReadAll(io.LimitReader(s.withProgress(response.Body, response.ContentLength), limit+1))
	if int64(len(binary)) > limit {
		return Module{}, moduleTooLarge(limit)
	}
	return Module{Binary: binary, Digest: digest.FromBytes(binary).String()}, err
}

// document is an image manifest or an index, in OCI's form or Docker's.
type document struct {
	Manifests []oci.Descriptor `json:"manifests"`
	Layers    []oci.Descriptor `json:"layers"`
}

func (s *session) pullImage(ctx context.Context, signed verifier, limit int64) (Module, error) {
	top, manifest, err := s.document(ctx, cmp.Or(s.source.Digest, s.source.Tag))
	switch {
	case errors.Is(err, errdef.ErrNotFound) && s.source.Digest != "":
		return Module{}, invalid("the digest %s is not found in the registry; if it was deleted, run wasmtool update", s.source.Digest)
	case errors.Is(err, errdef.ErrNotFound):
		return Module{}, invalid("the tag %s is not found in the registry; check the repository's name and the tag", s.source.Tag)
	case err != nil:
		return Module{}, err
	}
	if err := signed.verify(ctx, top); err != nil {
		return Module{}, err
	}
	if len(manifest.Manifests) > 0 {
		if _, manifest, err = s.document(ctx, choosePlatform(manifest.Manifests).Digest.String()); err != nil {
			return Module{}, err
		}
	}
	binary, err := s.moduleIn(ctx, manifest.Layers, limit)
	return Module{Binary: binary, Digest: top.Digest.String()}, err
}

// document fetches a manifest or an index by its tag or its digest.
func (s *session) document(ctx context.Context, reference string) (described oci.Descriptor, parsed document, err error) {
	described, body, err := s.repository.FetchReference(ctx, reference)
	if err != nil {
		return described, parsed, err
	}
	defer func() { _ = body.Close() }()
	if described.Size > maxDocument {
		return described, parsed, tooLarge("its manifest", maxDocument)
	}
	content, err := readVerified(body, described)
	if err == nil && json.Unmarshal(content, &parsed) != nil {
		err = invalid("its manifest is malformed; push it again")
	}
	return described, parsed, err
}

// blob fetches a layer, whose size the caller has checked.
func (s *session) blob(ctx context.Context, layer oci.Descriptor, showProgress bool) ([]byte, error) {
	if !origin.IsDigest(layer.Digest.String()) || layer.Size < 0 {
		return nil, invalid("its manifest gives a layer no SHA-256 digest, or no size; push it again")
	}
	body, err := s.repository.Blobs().Fetch(ctx, layer)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	if showProgress {
		return readVerified(s.withProgress(body, layer.Size), layer)
	}
	return readVerified(body, layer)
}

// readVerified reads exactly what a descriptor describes.
func readVerified(r io.Reader, want oci.Descriptor) ([]byte, error) {
	content := make([]byte, want.Size)
	if _, err := io.ReadFull(r, content); err != nil {
		return nil, err
	}
	if got := digest.FromBytes(content); got != want.Digest {
		return nil, invalid("the download has the wrong digest: %s, not %s; the registry's copy is damaged or was tampered with", got, want.Digest)
	}
	return content, nil
}
