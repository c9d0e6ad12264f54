package origin

import (
	"bytes"
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/wasmtool/wasmtool/internal/text"
)

const maxKeyFile = 64 << 10

// Signer is who must have signed a module: the holder of a key, or an identity
// that an issuer vouches for. The zero Signer asks for no signature.
type Signer struct {
	KeyFile          string
	Issuer, Identity string
}

// Check refuses a signer that is neither of the two kinds, or that source cannot have.
func (s Signer) Check(source Source) error {
	switch {
	case s == Signer{}:
	case !source.IsOCI():
		return errors.New("only a module in a registry can be signed; use an oci:// source, or do without the signer")
	case s.KeyFile != "" && s.Issuer+s.Identity != "":
		return errors.New("give either a key, or an issuer and an identity")
	case s.KeyFile == "" && (s.Issuer == "" || s.Identity == ""):
		return errors.New("a keyless signer needs both an issuer and an identity")
	}
	return nil
}

// Signature says who signed a module, in the form that the lock stores. It is zero
// for a module whose signature was not checked.
type Signature struct {
	// Key is the digest of the public key, so it is the same however the file was saved.
	Key      string `json:"key,omitempty"`
	Issuer   string `json:"issuer,omitempty"`
	Identity string `json:"identity,omitempty"`
}

func (s Signature) String() string {
	switch {
	case s.Key != "":
		return "signed by the key " + s.Key
	case s.Identity != "":
		return "signed by " + s.Identity + " at " + s.Issuer
	}
	return "unsigned"
}

// Load returns the signature that a module of this signer has, and the public key
// if there is one.
func (s Signer) Load() (Signature, crypto.PublicKey, error) {
	if s.KeyFile == "" {
		return Signature{Issuer: s.Issuer, Identity: s.Identity}, nil, nil
	}
	file, err := os.Open(s.KeyFile)
	if err != nil {
		return Signature{}, nil, fmt.Errorf("the signer's key cannot be read: %w", err)
	}
	defer func() { _ = file.Close() }()
	key, der, err := parseKey(file)
	if err != nil {
		return Signature{}, nil, fmt.Errorf("the signer's key %s: %w", s.KeyFile, err)
	}
	return Signature{Key: fmt.Sprintf("sha256:%x", sha256.Sum256(der))}, key, nil
}

func parseKey(r io.Reader) (key crypto.PublicKey, der []byte, err error) {
	content, err := io.ReadAll(io.LimitReader(text.NewReader(r), maxKeyFile))
	if err != nil {
		return nil, nil, err
	}
	// A key that was pasted from a page is often indented.
	var lines bytes.Buffer
	for line := range bytes.FieldsFuncSeq(content, func(r rune) bool { return r == '\r' || r == '\n' }) {
		lines.Write(append(bytes.Clone(bytes.TrimSpace(line)), '\n'))
	}
	block, _ := pem.Decode(lines.Bytes())
	switch {
	case block != nil && strings.Contains(block.Type, "PRIVATE"):
		return nil, nil, errors.New("it is a private key; name the public one, such as cosign.pub")
	case block == nil || block.Type != "PUBLIC KEY":
		return nil, nil, errors.New("it holds no whole PEM block -----BEGIN PUBLIC KEY-----; name a file such as cosign.pub")
	}
	if key, err = x509.ParsePKIXPublicKey(block.Bytes); err != nil {
		return nil, nil, errors.New("the key in it is damaged; get the file again")
	}
	return key, block.Bytes, nil
}
