package remote

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/origin"
	"github.com/wasmtool/wasmtool/internal/testing/ocitest"
)

type object = ocitest.Object

// keyPair signs as cosign does. The integration tests hold that to the real program.
type keyPair struct {
	*ecdsa.PrivateKey
	signer origin.Signer
}

func newKeyPair(t *testing.T) keyPair {
	key, file := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), filepath.Join(t.TempDir(), "cosign.pub")
	must(0, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(key.Public()))}), 0o600))
	return keyPair{key, origin.Signer{KeyFile: file}}
}

func (k keyPair) sign(message []byte) []byte {
	hash := sha256.Sum256(message)
	return must(ecdsa.SignASN1(rand.Reader, k.PrivateKey, hash[:]))
}

// attachBundle attaches to one manifest the keys' statements about another, or the same.
func attachBundle(f *fixture, to, about, predicate string, keys ...keyPair) {
	payload := must(json.Marshal(object{"predicateType": predicate, "subject": []object{{"digest": object{"sha256": strings.TrimPrefix(about, "sha256:")}}}}))
	var referrers []object
	for _, k := range keys {
		signature := k.sign(fmt.Appendf(nil, "DSSEv1 28 application/vnd.in-toto+json %d %s", len(payload), payload))
		bundle := object{"dsseEnvelope": object{"payload": payload, "payloadType": statementType, "signatures": []object{{"sig": signature}}}}
		referrers = append(referrers, f.Image("", ocitest.EmptyType, f.Blob(bundleType, must(json.Marshal(bundle)))))
	}
	f.Document(strings.Replace(to, ":", "-", 1), ocitest.IndexType, object{"manifests": referrers})
}

func attachTagged(f *fixture, to, about string, keys ...keyPair) {
	payload := must(json.Marshal(object{"critical": object{"image": object{"docker-manifest-digest": about}}}))
	var layers []object
	for _, k := range keys {
		layer := f.Blob("application/vnd.dev.cosign.simplesigning.v1+json", payload)
		layer["annotations"] = object{signatureAnnotation: k.sign(payload)}
		layers = append(layers, layer)
	}
	f.Image(strings.Replace(to, ":", "-", 1)+".sig", ocitest.EmptyType, layers...)
}

func TestASignatureMustBeTheSignersAndForThisDigest(t *testing.T) {
	ours, theirs, other := newKeyPair(t), newKeyPair(t), ocitest.Digest(nil)
	for form, attach := range map[string]func(f *fixture, to, about string, keys ...keyPair){
		"tagged": attachTagged,
		"bundle": func(f *fixture, to, about string, keys ...keyPair) {
			attachBundle(f, to, about, signPredicate, keys...)
		},
	} {
		t.Run(form, func(t *testing.T) {
			f := newFixture(t)
			digest := must(f.client.Push(t.Context(), module, f.source("1")))
			refused := func(words string) {
				t.Helper()
				_, err := f.pull(t, "1", ours.signer)
				wantError(t, err, abi.InvalidModule, words)
			}
			refused("no signature")
			attachBundle(f, digest, digest, "https://cosign.sigstore.dev/attestation/vuln/v1", ours)
			refused("no signature")
			attach(f, digest, digest, theirs)
			refused("not made with the signer's key")
			attach(f, digest, other, ours, theirs)
			refused("for another digest")
			attach(f, digest, digest, theirs, ours)
			if got, err := f.pull(t, "1", ours.signer); err != nil || !origin.IsDigest(got.Signature.Key) {
				t.Errorf("got %+v, %v", got.Signature, err)
			}
		})
	}
}

// The cosign here is a stand-in: a real keyless signature needs Sigstore's services.
func TestAKeylessSignatureIsLeftToCosign(t *testing.T) {
	f := newFixture(t)
	digest := must(f.client.Push(t.Context(), module, f.source("1")))
	signer := origin.Signer{Issuer: "https://issuer.example.com", Identity: "release@example.com"}
	t.Setenv("PATH", t.TempDir())
	_, err := f.pull(t, "1", signer)
	wantError(t, err, abi.InvalidModule, "install it")

	want := "verify --certificate-oidc-issuer=https://issuer.example.com --certificate-identity=release@example.com " + f.host + "/acme/tool@" + digest
	standIn(t, "cosign", `test "$*" = "`+want+`" || { echo none of the expected identities matched >&2; exit 1; }`)
	if got, err := f.pull(t, "1", signer); err != nil || got.Signature.Identity != signer.Identity {
		t.Errorf("got %+v, %v", got.Signature, err)
	}
	signer.Identity = ".*"
	_, err = f.pull(t, "1", signer)
	wantError(t, err, abi.InvalidModule, "none of the expected identities")
	signer.Identity = ""
	if _, err = f.pull(t, "1", signer); err == nil || !strings.Contains(err.Error(), "both an issuer and an identity") {
		t.Errorf("got %v", err)
	}
}
