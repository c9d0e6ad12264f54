// Package remote fetches the oci:// and https:// modules of a config, as the
// wasmtool command does:
//
//	host, err := config.Open(ctx, "wasmtool.yaml", config.Options{Fetcher: &remote.Fetcher{}})
//
// It is a package of its own because it brings a registry client. A program whose
// modules are always fetched beforehand, by wasmtool pull, does not need it.
package remote

import (
	"context"
	"net/http"

	"github.com/wasmtool/wasmtool/internal/remote"
)

// Fetcher downloads modules from OCI registries and web servers. Logins come from
// Docker's config and its credential helpers. The zero value is ready to use, and is
// safe for concurrent use. Later releases may add fields.
type Fetcher struct {
	// Transport, if set, supplies the proxy and the trusted certificates in place of
	// the environment's and the system's. It is cloned for each download.
	Transport *http.Transport
	// Progress, if set, hears how many bytes of a module have arrived. The total is
	// -1 if the server does not say. Several downloads may call it at once.
	Progress func(source string, done, total int64)
}

// Fetch returns the module at source, and refuses one of more than limit bytes. It
// checks no signature: that was done when the module was locked.
func (f *Fetcher) Fetch(ctx context.Context, source string, limit int64) ([]byte, error) {
	client := remote.Client{Transport: f.Transport, Progress: f.Progress}
	return client.Fetch(ctx, source, limit)
}
