package httpgrant

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"syscall"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/text"
)

// failure words an error of the network. The error's own text is never used: it
// may quote a part of what the server sent, or name the host's resolver.
func (g *Grant) failure(ctx context.Context, req *request, err error) error {
	if refused, ok := errors.AsType[*addressError](err); ok {
		spelt := origin{scheme: req.scheme, host: refused.addr.String(), addr: refused.addr, port: req.port}
		return abi.Errorf(abi.Denied, "%s, but that name leads to %s, an address that must be spelt out; list %s under grants.http.networks, or %s",
			req.asked(), refused.addr, netip.PrefixFrom(refused.addr, refused.addr.BitLen()), howToGrant(spelt.asGrant()))
	}
	switch ended := ctx.Err(); {
	case errors.Is(ended, context.DeadlineExceeded):
		return abi.Errorf(abi.Timeout, "%s did not finish in the call's time: %w", req, ended)
	case ended != nil:
		return abi.Errorf(abi.Canceled, "%s was given up: %w", req, ended)
	case isHeaderOverflow(err):
		return abi.Errorf(abi.TooLarge, "the headers of the response to %s are over the limit of %s", req, text.Size(maxHeaderBytes))
	}
	failure := abi.Errorf(abi.Unavailable, "%s failed: %s", req, reasonFor(err))
	if g.redactor() == nil {
		failure.Cause = err
	}
	return failure
}

// isHeaderOverflow goes by the text, since net/http exports neither error.
func isHeaderOverflow(err error) bool {
	return strings.Contains(err.Error(), "response headers exceeded") || strings.Contains(err.Error(), "header list larger than")
}

func reasonFor(err error) string {
	if refusal, ok := errors.AsType[*proxyRefusal](err); ok {
		return refusal.Error()
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "proxyconnect" {
		return "the proxy cannot be reached"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return "there is no such host"
		}
		return "its name could not be looked up"
	}
	timeout, _ := errors.AsType[net.Error](err)
	switch {
	case is[x509.UnknownAuthorityError](err):
		return "the server's certificate is from an unknown authority; trust that with grants.http.ca in the config"
	case is[x509.HostnameError](err):
		return "the server's certificate is for another name"
	case is[*tls.CertificateVerificationError](err):
		return "the server's certificate has expired or is not valid"
	case is[tls.RecordHeaderError](err), errors.Is(err, http.ErrSchemeMismatch):
		return "the server does not speak TLS; is its scheme http?"
	case timeout != nil && timeout.Timeout():
		return "the connection timed out"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "the connection was closed before the response was complete"
	}
	return "the connection was refused or broken, or the response is malformed"
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
