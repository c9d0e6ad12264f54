package remote

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/origin"
	"github.com/wasmtool/wasmtool/internal/testing/ocitest"
)

const testLimit = 1 << 20

var module = []byte("\x00asm\x01\x00\x00\x00 and so on")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture is a registry behind TLS, a client that trusts it, and an empty Docker config.
type fixture struct {
	ocitest.Registry
	ocitest.Builder
	client Client
	host   string
	// intercept, if set, may answer in the registry's place.
	intercept func(http.ResponseWriter, *http.Request) (answered bool)
}

func newFixture(t *testing.T) *fixture {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	f := &fixture{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f.intercept == nil || !f.intercept(w, r) {
			f.ServeHTTP(w, r)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	f.Builder, f.host = f.Registry.Builder(), server.Listener.Addr().String()
	f.client.Transport = server.Client().Transport.(*http.Transport)
	return f
}

func (f *fixture) source(tag string) origin.Source {
	return must(origin.Parse("oci://" + f.host + "/acme/tool:" + tag))
}

func (f *fixture) pull(t *testing.T, tag string, signer origin.Signer) (Module, error) {
	return f.client.Pull(t.Context(), f.source(tag), signer, testLimit)
}

func wantError(t *testing.T, err error, code abi.Code, words string) {
	t.Helper()
	if !errors.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s with %q", err, code, words)
	}
}

func TestEveryLayoutIsRead(t *testing.T) {
	f := newFixture(t)
	for _, tag := range f.Layouts(module) {
		got, err := f.pull(t, tag, origin.Signer{})
		if err != nil || !bytes.Equal(got.Binary, module) || got.Digest != ocitest.Digest(f.Get(tag)) {
			t.Errorf("%s: got %q at %s, %v", tag, got.Binary, got.Digest, err)
		}
	}
}

func TestPushWritesTheCNCFLayout(t *testing.T) {
	f := newFixture(t)
	for system, binary := range map[string][]byte{"wasip1": module, "wasip2": []byte("\x00asm\x0d\x00\x01\x00")} {
		digest := must(f.client.Push(t.Context(), binary, f.source(system)))
		var manifest struct {
			Config struct{ MediaType, Digest string }
			Layers []struct{ MediaType, Digest string }
		}
		var config struct {
			Architecture, OS string
			LayerDigests     []string
		}
		must(0, json.Unmarshal(f.Get(system), &manifest))
		must(0, json.Unmarshal(f.Get(manifest.Config.Digest), &config))
		got := fmt.Sprint(digest == ocitest.Digest(f.Get(system)), " ", manifest.Config.MediaType, " ", manifest.Layers, config)
		if want := fmt.Sprintf("true application/vnd.wasm.config.v0+json [{application/wasm %s}] {wasm %s [%[1]s]}", ocitest.Digest(binary), system); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
	_, err := f.client.Push(t.Context(), []byte("package main"), f.source("text"))
	wantError(t, err, abi.InvalidModule, "not WebAssembly")
}

func TestABadImageNamesItsFault(t *testing.T) {
	f := newFixture(t)
	archive := func(content []byte) ocitest.Object { return f.Blob(ocitest.TarType+"+gzip", ocitest.Gzip(content)) }
	swapped := f.Blob("application/wasm", []byte("\x00asm-good"))
	f.Put([]byte("\x00asm-evil"), swapped["digest"].(string))
	claimed := f.Blob("application/wasm", module)
	claimed["size"] = int64(1) << 50
	raw := f.Blob("application/wasm", module)
	for name, test := range map[string]struct {
		layers []ocitest.Object
		code   abi.Code
		words  string
	}{
		"swapped":  {[]ocitest.Object{swapped}, abi.InvalidModule, "wrong digest"},
		"claimed":  {[]ocitest.Object{claimed}, abi.TooLarge, "limits.module"},
		"large":    {[]ocitest.Object{archive(ocitest.Tar("plugin.wasm", make([]byte, testLimit+1)))}, abi.TooLarge, "limits.module"},
		"bomb":     {[]ocitest.Object{archive(ocitest.Tar("padding", make([]byte, testLimit+archiveSlack)))}, abi.TooLarge, "unpacks to"},
		"escaping": {[]ocitest.Object{archive(ocitest.Tar("a/../../plugin.wasm", module))}, abi.InvalidModule, "leaves its archive"},
		"other":    {[]ocitest.Object{archive(ocitest.Tar("bin/sh", module))}, abi.InvalidModule, "holds no module"},
		"garbage":  {[]ocitest.Object{archive([]byte("no archive"))}, abi.InvalidModule, "not a tar archive"},
		"text":     {[]ocitest.Object{f.Blob("text/plain", []byte("hello"))}, abi.InvalidModule, "not WebAssembly"},
		"two":      {[]ocitest.Object{raw, raw}, abi.InvalidModule, "2 modules"},
		"none":     {nil, abi.InvalidModule, "holds no module"},
	} {
		t.Run(name, func(t *testing.T) {
			f.Image(name, ocitest.EmptyType, test.layers...)
			_, err := f.pull(t, name, origin.Signer{})
			wantError(t, err, test.code, test.words)
		})
	}
	_, err := f.pull(t, "absent", origin.Signer{})
	wantError(t, err, abi.InvalidModule, "the tag absent is not found")

	pinned := ocitest.Digest(f.Get("text"))
	f.Put(f.Get("two"), pinned)
	_, err = f.client.Pull(t.Context(), f.source("text").At(pinned), origin.Signer{}, testLimit)
	wantError(t, err, abi.InvalidModule, "wrong digest")
}

func TestAFailingServerNamesItsFault(t *testing.T) {
	for name, test := range map[string]struct {
		answer http.HandlerFunc
		code   abi.Code
		words  string
	}{
		"cut off": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(len(module)))
			_, _ = w.Write(module[:9])
		}, abi.Unavailable, "cut off"},
		"silent": {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, abi.Unavailable, "timed out"},
		"stalled": {func(w http.ResponseWriter, r *http.Request) {
			_, _ = w.Write(module[:9])
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}, abi.Unavailable, "timed out"},
		"broken": {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }, abi.Unavailable, "502"},
		"downgrading": {func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "http://"+r.Host+"/x?token=hunter2", http.StatusFound)
		}, abi.InvalidModule, "plain HTTP"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			if test.words == "timed out" {
				f.client.Stall = 200 * time.Millisecond
			}
			f.Image("1", ocitest.EmptyType, f.Blob("application/wasm", module))
			f.intercept = func(w http.ResponseWriter, r *http.Request) bool {
				isModule := strings.HasSuffix(r.URL.Path, ocitest.Digest(module))
				if isModule {
					test.answer(w, r)
				}
				return isModule
			}
			for _, source := range []string{f.source("1").Text(), "https://" + f.host + "/" + ocitest.Digest(module) + "?token=hunter2"} {
				_, err := f.client.Fetch(t.Context(), source, testLimit)
				if wantError(t, err, test.code, test.words); strings.Contains(fmt.Sprint(err), "hunter2") {
					t.Errorf("a token is in %v", err)
				}
			}
		})
	}
}

func TestAFileIsBoundedAndReportsProgress(t *testing.T) {
	f := newFixture(t)
	var done, total int64
	f.client.Progress = func(_ string, d, t int64) { done, total = d, t }
	got, err := f.client.Fetch(t.Context(), "https://"+f.host+"/"+f.Put(module), testLimit)
	if size := int64(len(module)); err != nil || !bytes.Equal(got, module) || done != size || total != size {
		t.Errorf("got %q, %v, after %d of %d", got, err, done, total)
	}
	f.intercept = func(w http.ResponseWriter, _ *http.Request) bool {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<16))
		}
		return true
	}
	_, err = f.client.Fetch(t.Context(), "https://"+f.host+"/endless.wasm", testLimit)
	wantError(t, err, abi.TooLarge, "1 MiB")
	_, err = new(Client).Fetch(t.Context(), "https://"+f.host+"/untrusted.wasm", testLimit)
	wantError(t, err, abi.InvalidModule, "certificate")
}

func TestOnlyLoopbackMaySpeakPlainHTTP(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	var registry ocitest.Registry
	registry.Builder().Layouts(module)
	server := httptest.NewServer(&registry)
	defer server.Close()
	// Every name leads to the test's server.
	client := Client{Transport: &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}}}
	if _, err := client.Fetch(t.Context(), "oci://localhost:5000/tool:cncf", testLimit); err != nil {
		t.Error(err)
	}
	_, err := client.Fetch(t.Context(), "oci://localhost.example.com/tool:cncf", testLimit)
	wantError(t, err, abi.InvalidModule, "plain HTTP")
	server.Close()
	_, err = client.Fetch(t.Context(), "oci://localhost:5000/tool:cncf", testLimit)
	wantError(t, err, abi.Unavailable, "the connection failed")
}

// standIn puts a shell script on the PATH, in place of a program.
func standIn(t *testing.T, name, script string) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs a shell")
	}
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700))
	t.Setenv("PATH", dir)
}

func TestLoginsAreUsedAndNeverShown(t *testing.T) {
	f := newFixture(t)
	f.Layouts(module)
	f.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		user, password, _ := r.BasicAuth()
		if user == "ci" && password == "hunter2" {
			return false
		}
		w.Header().Set("Www-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"errors":[{"code":"DENIED","message":%q}]}`, password)
		return true
	}
	standIn(t, "docker-credential-test", `test "$BROKEN" && { echo hunter2; exit 1; }; echo '{"Username":"ci","Secret":"hunter2"}'`)
	saved := func(login string) string {
		return fmt.Sprintf(`{"auths":{%q:{"auth":%q}}}`, f.host, base64.StdEncoding.EncodeToString([]byte(login)))
	}
	for _, test := range []struct{ config, broken, words string }{
		{config: saved("ci:hunter2")},
		{config: `{"credsStore":"test"}`},
		{config: `{}`, words: "there is none for it; run docker login " + f.host},
		{config: saved("ci:hunter22"), words: "refused the login"},
		{config: saved("hunter2"), words: "is damaged"},
		{config: `{"auths": hunter2`, words: "cannot be read"},
		{config: `{"credsStore":"test"}`, broken: "yes", words: "helper"},
	} {
		t.Setenv("BROKEN", test.broken)
		must(0, os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), []byte(test.config), 0o600))
		_, err := f.pull(t, "cncf", origin.Signer{})
		if test.words != "" {
			wantError(t, err, abi.Denied, test.words)
		}
		if test.words == "" && err != nil || strings.Contains(fmt.Sprint(err), "hunter") {
			t.Errorf("%s: %v", test.config, err)
		}
	}
}
