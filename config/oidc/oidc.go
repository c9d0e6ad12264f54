// Package oidc checks the JWTs of an OpenID Connect provider, for a config that has
// the oidc key. It is apart from package config so that other programs need no JOSE
// library.
//
//	host, err := config.Open(ctx, "wasmtool.yaml", config.Options{Verifier: &oidc.Verifier{}})
//
// The provider is first asked for its keys when a token arrives, so a server starts
// while the provider is down. It is asked again when no known key fits a token,
// which follows a rotation, and every ten minutes, which drops a withdrawn key.
package oidc

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/text"
)

// algorithms are those with a public key. A provider's own list is for its ID
// tokens, and its access tokens may use another.
var algorithms = []string{oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA}

// Verifier keeps the keys of each issuer that it is asked about. The zero value is
// ready, and is safe for concurrent use. Later releases may add fields.
type Verifier struct {
	providers sync.Map // of *provider, by issuer
}

// Verify returns the claims of a token that the issuer signed for the audience, and
// that has not expired. Its error has the code denied for any other token, and
// unavailable if the issuer's keys were needed and could not be had.
func (v *Verifier) Verify(ctx context.Context, issuer, audience, token string) (claims json.RawMessage, err error) {
	p, known := v.providers.Load(issuer)
	if !known {
		p, _ = v.providers.LoadOrStore(issuer, newProvider(issuer))
	}
	check := &signatureCheck{provider: p.(*provider)}
	verified, err := oidc.NewVerifier(issuer, check, &oidc.Config{ClientID: audience, SupportedSigningAlgs: algorithms}).Verify(ctx, token)
	if check.outage != nil {
		return nil, abi.Errorf(abi.Unavailable, "the keys of %s cannot be had: %s", issuer, text.Clip(check.outage.Error(), 512))
	}
	if expired, ok := errors.AsType[*oidc.TokenExpiredError](err); ok && !expired.Expiry.IsZero() {
		return nil, abi.Errorf(abi.Denied, "the token expired at %s; log in again", expired.Expiry.UTC().Format(time.RFC3339))
	}
	if err == nil {
		err = verified.Claims(&claims)
	}
	if err != nil {
		return nil, abi.Errorf(abi.Denied, "the token is not a valid JWT of %s for %s: %s", issuer, audience, text.Clip(err.Error(), 512))
	}
	return claims, nil
}

// signatureCheck is the key set for one token. It keeps an outage apart from a bad
// signature, both of which the library's verifier reports as plain text.
type signatureCheck struct {
	provider *provider
	outage   error
}

func (c *signatureCheck) VerifySignature(ctx context.Context, token string) ([]byte, error) {
	keys, err := c.provider.keySet(ctx)
	if err != nil {
		c.outage = err
		return nil, err
	}
	payload, err := keys.VerifySignature(ctx, token)
	c.outage = errors.Unwrap(err) // only a failure to fetch the keys has a cause
	return payload, err
}
