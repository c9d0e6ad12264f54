package ocitest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
)

// The media types that images are built of.
const (
	ManifestType = "application/vnd.oci.image.manifest.v1+json"
	IndexType    = "application/vnd.oci.image.index.v1+json"
	EmptyType    = "application/vnd.oci.empty.v1+json"
	TarType      = "application/vnd.oci.image.layer.v1.tar"
	wasmConfig   = "application/vnd.wasm.config.v0+json"
	imageConfig  = "application/vnd.oci.image.config.v1+json"
)

// Object is a JSON object, such as a descriptor.
type Object = map[string]any

// Builder makes images. It stores each part with a function that is given the part's
// type, and a tag for the top of an image.
type Builder func(mediaType string, content []byte, tag string)

// Builder returns one that stores in r.
func (r *Registry) Builder() Builder {
	return func(_ string, content []byte, tag string) { r.Put(content, tag) }
}

// Blob stores a layer or a config, and returns its descriptor.
func (b Builder) Blob(mediaType string, content []byte) Object {
	return b.store(mediaType, content, "")
}

func (b Builder) store(mediaType string, content []byte, tag string) Object {
	b(mediaType, content, tag)
	return Object{"mediaType": mediaType, "digest": Digest(content), "size": len(content)}
}

// Document stores a manifest or an index with these further fields. The tag may be empty.
func (b Builder) Document(tag, mediaType string, fields Object) Object {
	fields["schemaVersion"], fields["mediaType"] = 2, mediaType
	return b.store(mediaType, must(json.Marshal(fields)), tag)
}

// Image stores a manifest of layers, with an empty config of the given type.
func (b Builder) Image(tag, configType string, layers ...Object) Object {
	return b.Document(tag, ManifestType, Object{"config": b.Blob(configType, []byte("{}")), "layers": layers})
}

// Layouts stores module in each layout that others publish, and returns the tags.
func (b Builder) Layouts(module []byte) []string {
	policy := b.Blob("application/vnd.wasm.policy.v1+yaml", []byte("permissions: {network: {allow: [{host: example.com}]}}"))
	b.Image("cncf", wasmConfig, b.Blob("application/wasm", module))
	b.Image("wassette", wasmConfig, policy, b.Blob("application/vnd.wasm.component.v1", module))
	b.Image("wassette-older", wasmConfig, b.Blob("application/vnd.bytecodealliance.wasm.component.layer.v0+wasm", module), policy)
	b.Document("hyper-artifact", ManifestType, Object{
		"artifactType": "application/vnd.hyper-mcp.plugin.v2", "config": b.Blob(EmptyType, []byte("{}")), "layers": []Object{b.Blob("application/octet-stream", module)},
	})
	b.Image("oras-default", EmptyType, b.Blob(TarType, module))
	b.Image("hyper-tar", imageConfig, b.Blob(TarType, Tar("./plugin.wasm", module)))
	amd64 := b.Image("hyper-gzip", imageConfig, b.Blob(TarType+"+gzip", Gzip(Tar("plugin.wasm", module))), b.Blob(TarType, Tar("README", nil)))
	attestation := b.Image("", imageConfig, b.Blob("application/vnd.in-toto+json", []byte("{}")))
	amd64["platform"], attestation["platform"] = Object{"os": "linux", "architecture": "amd64"}, Object{"os": "unknown", "architecture": "unknown"}
	b.Document("hyper-index", IndexType, Object{"manifests": []Object{attestation, amd64}})
	return []string{"cncf", "wassette", "wassette-older", "hyper-artifact", "oras-default", "hyper-tar", "hyper-gzip", "hyper-index"}
}

// Tar returns an archive of one file.
func Tar(name string, content []byte) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	must(0, w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
	must(w.Write(content))
	must(0, w.Close())
	return archive.Bytes()
}

// Gzip compresses content.
func Gzip(content []byte) []byte {
	var packed bytes.Buffer
	w := must(gzip.NewWriterLevel(&packed, gzip.BestSpeed))
	must(w.Write(content))
	must(0, w.Close())
	return packed.Bytes()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
