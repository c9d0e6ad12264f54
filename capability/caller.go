package capability

import "context"

// Caller is the person or service for whom a call is made. The host vouches for
// it: nothing that a tool or a model sends can set or change it. Later releases may
// add fields.
type Caller struct {
	// Name tells callers apart: in the audit, and in rates and spend. In storage it
	// does so together with Tenant.
	Name string
	// Tenant is the caller's organisation, or empty.
	Tenant string
	// Roles names the roles that say what the caller may call.
	Roles []string
}

type callerKey struct{}

// WithCaller returns a context in which calls are made for the caller, and so are
// the calls that those make in turn. Its Roles must not change afterwards.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, &caller)
}

// CallerFrom returns the context's caller, and reports whether there is one with a name.
func CallerFrom(ctx context.Context) (Caller, bool) {
	if caller, ok := ctx.Value(callerKey{}).(*Caller); ok && caller.Name != "" {
		return *caller, true
	}
	return Caller{}, false
}
