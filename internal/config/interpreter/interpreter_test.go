package interpreter

import (
	"archive/tar"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/internal/sandbox/quickjs"
)

// useNpmrc makes this text npm's only settings, and empties the cache.
func useNpmrc(t *testing.T, settings string) {
	file := filepath.Join(t.TempDir(), "npmrc")
	if err := os.WriteFile(file, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("npm_config_userconfig", file)
	t.Setenv("npm_config_registry", "")
	t.Setenv("NPM_CONFIG_REGISTRY", "")
	t.Setenv("PATH", t.TempDir())
	t.Setenv("WASMTOOL_CACHE", t.TempDir())
}

// serveRegistry serves a package with this interpreter under /npm, to those who have the token.
func serveRegistry(t *testing.T, binary []byte) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer s3cret":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path != "/npm/quickjs-wasi/-/quickjs-wasi-"+quickjs.Version+".tgz":
			_, _ = w.Write([]byte("<html>Please sign in</html>"))
		default:
			zipped := gzip.NewWriter(w)
			archive := tar.NewWriter(zipped)
			_ = archive.WriteHeader(&tar.Header{Name: "package/README.md"})
			_ = archive.WriteHeader(&tar.Header{Name: "package/" + quickjs.File, Size: int64(len(binary))})
			_, _ = archive.Write(binary)
			_, _ = archive.Close(), zipped.Close()
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func withToken(server *httptest.Server, path string) string {
	return "registry=" + server.URL + path + "\n" + strings.TrimPrefix(server.URL, "http:") + "/:_authToken=s3cret\n"
}

func TestABadDownloadIsRefusedAndNotKept(t *testing.T) {
	server := serveRegistry(t, []byte("another interpreter"))
	for settings, want := range map[string]string{
		withToken(server, "/npm/"):        "not " + quickjs.SHA256,
		withToken(server, "/elsewhere"):   "not a package",
		"registry=" + server.URL + "/npm": "401 Unauthorized",
		"registry=nowhere":                "not a URL",
	} {
		useNpmrc(t, settings)
		var said string
		if _, err := Get(t.Context(), func(message string) { said = message }); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error()+said, "s3cret") {
			t.Errorf("%s: got %v, want %s", settings, err, want)
		}
		if _, err := Get(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "not in the cache") {
			t.Errorf("%s: afterwards, got %v", settings, err)
		}
	}
}

func TestTheRegistryIsTheOneThatNpmUses(t *testing.T) {
	t.Setenv("TOKEN", "t0ken")
	for settings, want := range map[string]string{
		"": defaultRegistry + " ",
		"; registry=https://old.example\n@org:registry=https://org.example\n":                                          defaultRegistry + " ",
		"\ufeffregistry = \"https://a.example/npm/\" ; ours\r\n//a.example/npm/:_authToken=${TOKEN}\r\n":               "https://a.example/npm/ Bearer t0ken",
		"registry=https://a.example/x/y\n//a.example/:_auth=dXNlcg==\n//a.example/other/:_authToken=no":                "https://a.example/x/y Basic dXNlcg==",
		"registry=https://a.example\n//a.example.org/:_authToken=no\n//a.example:8443/:_authToken=no\n_authToken=no\n": "https://a.example ",
	} {
		useNpmrc(t, settings)
		if got, err := npmRegistry(t.Context()); err != nil || got.url.String()+" "+got.authorization != want {
			t.Errorf("%q: got %v %q, %v; want %s", settings, got.url, got.authorization, err, want)
		}
	}
	t.Setenv("NPM_CONFIG_REGISTRY", "https://user:pass@b.example/key")
	if got, err := npmRegistry(t.Context()); err != nil || got.String() != "https://b.example" {
		t.Errorf("with the variable set, got %v, %v", got, err)
	}
}
