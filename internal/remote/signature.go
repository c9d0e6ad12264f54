package remote

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/errdef"

	"github.com/wasmtool/wasmtool/internal/origin"
)

const (
	bundleType          = "application/vnd.dev.sigstore.bundle.v0.3+json"
	statementType       = "application/vnd.in-toto+json"
	signPredicate       = "https://sigstore.dev/cosign/sign/v1"
	signatureAnnotation = "dev.cosignproject.cosign/signature"
	// maxSignatures bounds the signatures that are read, in each of cosign's two forms.
	maxSignatures = 64
)

// verifier checks that one signer signed a manifest.
type verifier struct {
	*session
	want origin.Signature
	key  crypto.PublicKey // nil for a keyless signer
}

// claim is one signature in a registry, which nobody has checked yet.
type claim struct {
	message, signature []byte
	digests            []string // the manifests that the message vouches for
}

func (v verifier) verify(ctx context.Context, manifest oci.Descriptor) error {
	switch {
	case v.want == origin.Signature{}:
		return nil
	case v.key == nil:
		return v.verifyKeyless(ctx, manifest)
	}
	refusal := invalid("it has no signature, and one is required; have it signed with cosign sign")
	var failure error
	for _, find := range []func(context.Context, oci.Descriptor) ([]claim, error){v.bundles, v.taggedSignatures} {
		claims, err := find(ctx, manifest)
		if !errors.Is(err, errdef.ErrNotFound) {
			failure = errors.Join(failure, err)
		}
		for _, c := range claims {
			switch {
			case !signedBy(v.key, c.message, c.signature):
				refusal = invalid("its signature was not made with the signer's key; check that the key is the publisher's")
			case slices.Contains(c.digests, manifest.Digest.String()):
				return nil
			default:
				failure = invalid("its signature is for another digest, not %s; do not trust this image", manifest.Digest)
			}
		}
	}
	if failure != nil {
		return failure
	}
	return refusal
}

// bundles reads the Sigstore bundles that refer to a manifest, as cosign 3 writes them.
// A referrer that cannot be read is reported, and does not hide the others.
func (v verifier) bundles(ctx context.Context, manifest oci.Descriptor) (claims []claim, failure error) {
	var referrers []oci.Descriptor
	// Some registries list a referrer under its config's type, so the layer decides.
	err := v.repository.Referrers(ctx, manifest, "", func(page []oci.Descriptor) error {
		for _, referrer := range page {
			if slices.Contains([]string{bundleType, oci.MediaTypeEmptyJSON, ""}, referrer.ArtifactType) && len(referrers) < maxSignatures {
				referrers = append(referrers, referrer)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, referrer := range referrers {
		_, artifact, err := v.document(ctx, referrer.Digest.String())
		if err == nil && len(artifact.Layers) > 0 && artifact.Layers[0].MediaType == bundleType {
			var bundle []byte
			bundle, err = v.signatureBlob(ctx, artifact.Layers[0])
			claims = append(claims, claimsIn(bundle)...)
		}
		if err != nil {
			failure = err
		}
	}
	return claims, failure
}

// claimsIn reads a bundle's DSSE envelope. An attestation, such as a scan's result,
// is no claim: the key's holder may attest to an image that they would never sign.
func claimsIn(content []byte) []claim {
	var bundle struct {
		DSSEEnvelope struct {
			Payload     []byte
			PayloadType string
			Signatures  []struct{ Sig []byte }
		}
	}
	var statement struct {
		PredicateType string
		Subject       []struct{ Digest struct{ SHA256 string } }
	}
	envelope := &bundle.DSSEEnvelope
	if json.Unmarshal(content, &bundle) != nil || envelope.PayloadType != statementType || len(envelope.Signatures) != 1 ||
		json.Unmarshal(envelope.Payload, &statement) != nil || statement.PredicateType != signPredicate {
		return nil
	}
	c := claim{
		message:   fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(statementType), statementType, len(envelope.Payload), envelope.Payload),
		signature: envelope.Signatures[0].Sig,
	}
	for _, subject := range statement.Subject {
		c.digests = append(c.digests, "sha256:"+subject.Digest.SHA256)
	}
	return []claim{c}
}

// taggedSignatures reads cosign's older form: an image tagged sha256-HEX.sig, each
// layer of which is a signed message.
func (v verifier) taggedSignatures(ctx context.Context, manifest oci.Descriptor) (claims []claim, err error) {
	_, image, err := v.document(ctx, "sha256-"+manifest.Digest.Encoded()+".sig")
	if err != nil {
		return nil, err
	}
	for _, layer := range image.Layers[max(0, len(image.Layers)-maxSignatures):] {
		message, err := v.signatureBlob(ctx, layer)
		if err != nil {
			return claims, err
		}
		var payload struct {
			Critical struct {
				Image struct {
					Digest string `json:"docker-manifest-digest"`
				}
			}
		}
		signature, err := base64.StdEncoding.DecodeString(layer.Annotations[signatureAnnotation])
		if err == nil && json.Unmarshal(message, &payload) == nil {
			claims = append(claims, claim{message, signature, []string{payload.Critical.Image.Digest}})
		}
	}
	return claims, nil
}

func (v verifier) signatureBlob(ctx context.Context, layer oci.Descriptor) ([]byte, error) {
	if layer.Size > maxDocument {
		return nil, tooLarge("a signature", maxDocument)
	}
	return v.blob(ctx, layer, false)
}

// signedBy covers the kinds of key that cosign generates or imports, each with the
// hashes that its versions have used.
func signedBy(key crypto.PublicKey, message, signature []byte) bool {
	short, medium, long := sha256.Sum256(message), sha512.Sum384(message), sha512.Sum512(message)
	switch key := key.(type) {
	case *ecdsa.PublicKey:
		return slices.ContainsFunc([][]byte{short[:], medium[:], long[:]}, func(hash []byte) bool { return ecdsa.VerifyASN1(key, hash, signature) })
	case *rsa.PublicKey:
		return rsa.VerifyPKCS1v15(key, crypto.SHA256, short[:], signature) == nil
	case ed25519.PublicKey:
		return ed25519.Verify(key, message, signature) || ed25519.VerifyWithOptions(key, long[:], signature, &ed25519.Options{Hash: crypto.SHA512}) == nil
	}
	return false
}
