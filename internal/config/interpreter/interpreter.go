// Package interpreter gets code mode's JavaScript interpreter, which is one file of
// an npm package. It downloads that once, checks it against the pinned digest and
// keeps it among the fetched modules, which are never evicted. npm itself need not
// be installed.
package interpreter

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"time"

	"github.com/wasmtool/wasmtool/internal/config/modulestore"
	"github.com/wasmtool/wasmtool/internal/sandbox/quickjs"
)

// Name says what the interpreter is, for messages.
const Name = quickjs.File + " of npm's " + quickjs.Package + "@" + quickjs.Version

const (
	downloadTime = 2 * time.Minute
	maxUnpacked  = 32 << 20 // the package has under a tenth of that
)

// Get returns the interpreter from the cache, or else from npm's registry. Before
// a download it tells announce what it is fetching. If that is nil, it makes none.
func Get(ctx context.Context, announce func(message string)) (binary []byte, err error) {
	store, storeErr := modulestore.Default() // without one, each process downloads
	if storeErr == nil {
		if binary, err = os.ReadFile(store.Path(quickjs.SHA256)); err == nil && quickjs.Check(binary) == nil {
			return binary, nil
		}
	}
	if announce == nil {
		return nil, errors.New("it is not in the cache, and nothing may be fetched")
	}
	from, err := npmRegistry(ctx)
	if err != nil {
		return nil, err
	}
	announce(fmt.Sprintf("fetching %s@%s, the JavaScript interpreter of code mode, from %s", quickjs.Package, quickjs.Version, from))
	if binary, err = download(ctx, from); err == nil {
		err = quickjs.Check(binary)
	}
	if err != nil {
		return nil, fmt.Errorf("fetching it from %s: %w", from, err)
	}
	if storeErr == nil {
		storeErr = store.Put(quickjs.SHA256, Name, binary)
	}
	if storeErr != nil {
		announce("the interpreter will be fetched again, since it cannot be kept: " + storeErr.Error())
	}
	return binary, nil
}

func download(ctx context.Context, from registry) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTime)
	defer cancel()
	tarball := from.url.JoinPath(quickjs.Package, "-", quickjs.Package+"-"+quickjs.Version+".tgz")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, tarball.String(), nil)
	if err != nil {
		return nil, err
	}
	if from.authorization != "" {
		request.Header.Set("Authorization", from.authorization)
	}
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err // without the URL, which may hold a credential
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	binary, err := unpack(response.Body)
	if err != nil {
		return nil, fmt.Errorf("its answer is not a package with %s: %w", quickjs.File, err)
	}
	return binary, nil
}

// unpack reads the one file into memory, so no name in the archive reaches the disk.
func unpack(tarball io.Reader) ([]byte, error) {
	unzipped, err := gzip.NewReader(tarball)
	if err != nil {
		return nil, err
	}
	archive := tar.NewReader(io.LimitReader(unzipped, maxUnpacked))
	for {
		header, err := archive.Next()
		if err != nil {
			return nil, err
		}
		if path.Clean(header.Name) == "package/"+quickjs.File {
			return io.ReadAll(io.LimitReader(archive, maxUnpacked))
		}
	}
}
