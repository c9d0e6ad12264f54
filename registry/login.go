package registry

import (
	"context"

	"github.com/wasmtool/wasmtool/capability"
)

// Login says how a server learns who is calling. The registry only carries it, so
// that a server which swaps registries changes its callers and their roles at one
// stroke. It must not change once it is in use. Later releases may add fields.
type Login struct {
	// Authenticate returns the caller to whom a bearer token belongs. An error with
	// the code denied refuses the token, and the client is shown its message. Any
	// other error means that the token cannot be checked for now, and is only
	// logged. It is called for each request, from several goroutines at once.
	Authenticate func(ctx context.Context, token string) (capability.Caller, error)
	// Issuer is the URL of the OAuth authorization server at which clients log in.
	// It is empty if they get their tokens in some other way.
	Issuer string
	// Resource is the URL by which clients reach the server, and for which they ask
	// the issuer for a token. If empty, it is taken from each request.
	Resource string
	// Scopes lists the scopes that clients should ask the issuer for.
	Scopes []string
}

// Login returns [Options.Login], which may be nil.
func (r *Registry) Login() *Login { return r.login }
