package txn

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
)

// The values of [Space.Per]. They are stored, so they must not change.
const (
	PerCaller = "caller"
	PerTenant = "tenant"
)

// maxOwnerBytes lets a space and a key fit in one entry of a database's index.
const maxOwnerBytes = 1024

// Space is a set of keys with one lock and one quota.
type Space struct {
	Tool string
	// Per is [PerCaller] or [PerTenant], and Owner names that one, as in "acme/ada" or
	// "acme". Both are empty for the keys that all of a tool's callers share.
	Per, Owner string
}

// String names the space for the host's operator.
func (s Space) String() string {
	if s.Per == "" {
		return fmt.Sprintf("tool %q", s.Tool)
	}
	return fmt.Sprintf("tool %q for %s %q", s.Tool, s.Per, s.Owner)
}

// kind is the word for whoever has the quota.
func (s Space) kind() string { return cmp.Or(s.Per, "tool") }

var slashEscaper = strings.NewReplacer("%", "%25", "/", "%2F")

// callerAsOwner includes the tenant, since two tenants may each have a caller of one
// name, and one person may work for two. The result is stored, so it must not change.
func callerAsOwner(caller capability.Caller) string {
	name := slashEscaper.Replace(caller.Name)
	if caller.Tenant == "" {
		return name
	}
	return slashEscaper.Replace(caller.Tenant) + "/" + name
}

// spaceOf returns the space that a grant gives to the context's caller.
func spaceOf(ctx context.Context, tool, per string) (Space, error) {
	space := Space{Tool: tool, Per: per}
	caller, known := capability.CallerFrom(ctx)
	switch per {
	case "":
		return space, nil
	case PerCaller:
		space.Owner = callerAsOwner(caller)
	case PerTenant:
		space.Owner = caller.Tenant
	default:
		return space, abi.Errorf(abi.Denied, "the kv grant of %q is per %q, which is unknown; grant it per caller or per tenant", tool, per)
	}
	switch {
	case !known:
		return space, abi.Errorf(abi.Denied, "%q keeps its keys for each %s, and this call has no caller; call it with a caller's token or --caller, or in Go with capability.WithCaller", tool, per)
	case space.Owner == "":
		return space, abi.Errorf(abi.Denied, "%q keeps its keys for each tenant, and this caller has none; give the caller a tenant", tool)
	case len(space.Owner) > maxOwnerBytes || !utf8.ValidString(space.Owner) || strings.Contains(space.Owner, "\x00"):
		return space, abi.Errorf(abi.Denied, "%q keeps its keys for each %s, whose name must be at most %d bytes of UTF-8 with no NUL", tool, per, maxOwnerBytes)
	}
	return space, nil
}
