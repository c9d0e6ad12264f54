package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/text"
)

const maxQuoted = 300 // bytes of another program's words in a message

var errTooSlow = abi.Errorf(abi.Unavailable, "the server is too slow: it took more than %v", maxDuration)

func invalid(format string, args ...any) *abi.Error {
	return abi.Errorf(abi.InvalidModule, format, args...)
}

func tooLarge(what string, limit int64) *abi.Error {
	return abi.Errorf(abi.TooLarge, "%s is over the limit of %s", what, text.Size(limit))
}

func moduleTooLarge(limit int64) *abi.Error {
	return abi.Errorf(abi.TooLarge, "the module is over the limit of %s; if it should be so large, raise limits.module", text.Size(limit))
}

// explain turns an error of the network or of a library into one that names the cause.
func (s *session) explain(err error) *abi.Error {
	if own, ok := errors.AsType[*abi.Error](err); ok {
		return own
	}
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return s.explainStatus(response.StatusCode)
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return invalid("the server's certificate is not trusted (%s); add its authority to the system's, or on Linux set SSL_CERT_FILE", quoted(certificate.Err))
	}
	network, isNetwork := errors.AsType[net.Error](err)
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	switch {
	case errors.Is(err, context.Canceled):
		return abi.Errorf(abi.Canceled, "it was interrupted")
	case err == context.DeadlineExceeded: //nolint:errorlint // a dial that timed out also matches with errors.Is
		return abi.Errorf(abi.Timeout, "the caller's deadline passed")
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return abi.Errorf(abi.Denied, "the registry asks for a login, and there is none for it; run docker login %s", s.source.Registry)
	case errors.Is(err, errdef.ErrNotFound):
		return invalid("the registry lacks a part of it; push it again")
	case errors.Is(err, http.ErrSchemeMismatch):
		return invalid("the server speaks plain HTTP, which only a registry on loopback may")
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return abi.Errorf(abi.Unavailable, "the download was cut off; try again")
	case isNetwork && network.Timeout():
		return abi.Errorf(abi.Unavailable, "it timed out: the server was silent for %v; try again later", s.stall())
	case isNetwork:
		return abi.Errorf(abi.Unavailable, "the connection failed (%s); check the address and the network", quoted(err))
	case mismatch.MatchString(err.Error()):
		return invalid("the download has the wrong digest or size; the registry's copy is damaged, cut off or was tampered with")
	}
	return invalid("the server's answer is wrong: %s", quoted(err))
}

func (s *session) explainStatus(status int) *abi.Error {
	words := http.StatusText(status)
	switch {
	case s.source.IsOCI() && (status == http.StatusUnauthorized || status == http.StatusForbidden):
		return abi.Errorf(abi.Denied, "the registry refused the login, or has no such repository (%d %s); check the name, or run docker login %s", status, words, s.source.Registry)
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return abi.Errorf(abi.Unavailable, "the server answered %d %s; try again later", status, words)
	}
	return invalid("the server answered %d %s; check the address", status, words)
}

var (
	// mismatch knows oras-go's own checks of an answer by their words, as they have no type.
	mismatch = regexp.MustCompile(`digest mismatch|mismatch Content-Length`)
	query    = regexp.MustCompile(`\?[^\s"]+`)
)

// quoted makes another program's error fit for a message.
func quoted(err error) string {
	return text.Printable(text.Clip(query.ReplaceAllString(err.Error(), ""), maxQuoted))
}
