package remote

import (
	"context"
	"errors"
	"os/exec"
	"strings"

	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/wasmtool/wasmtool/internal/text"
)

// verifyKeyless leaves the check to cosign, which keeps Sigstore's roots of trust up
// to date. It is given the digest, so a tag that moves meanwhile changes nothing, and
// the flags that match the issuer and the identity exactly, never as patterns.
func (v verifier) verifyKeyless(ctx context.Context, manifest oci.Descriptor) error {
	args := []string{"verify", "--certificate-oidc-issuer=" + v.want.Issuer, "--certificate-identity=" + v.want.Identity}
	if v.repository.PlainHTTP {
		args = append(args, "--allow-http-registry")
	}
	args = append(args, v.source.Registry+"/"+v.source.Repository+"@"+manifest.Digest.String())
	_, err := exec.CommandContext(ctx, "cosign", args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		said := text.Tail(strings.TrimSpace(string(exit.Stderr)), maxQuoted)
		return invalid("cosign found no good signature by %s at %s: %s", v.want.Identity, v.want.Issuer, quoted(errors.New(said)))
	}
	if err != nil {
		return invalid("a keyless signature is checked by the program cosign, which did not run (%s); install it", quoted(err))
	}
	return nil
}
