//go:build integration

package main

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/rogpeppe/go-internal/testscript"
	oras "oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/wasmtool/wasmtool/internal/testing/ocitest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

// The registry's one login. The hash is bcrypt's, at its lowest cost.
const registryUser, registryPassword, registryHash = "ci", "open-sesame", "$2b$04$pflvt1AyCDpk6ow9NMSPw.8eJX8uVfG1Km7rhMyHvNkGiqve9Xziy"

// startRegistry runs the reference registry on loopback with TLS and a login. It
// returns its address, the file of its certificate, and a client that trusts that.
func startRegistry(t *testing.T) (host, certificateFile string, client *http.Client) {
	dir := t.TempDir()
	write := func(name string, content []byte) string {
		must(0, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		return filepath.Join(dir, name)
	}
	// This server only lends its port and its certificate for 127.0.0.1.
	lender := httptest.NewTLSServer(nil)
	host, client = lender.Listener.Addr().String(), lender.Client()
	lender.Close()
	certificateFile = write("cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey))})
	settings := fmt.Sprintf(`version: 0.1
storage: {filesystem: {rootdirectory: %q}}
http: {addr: %q, tls: {certificate: %q, key: %q}}
auth: {htpasswd: {realm: test, path: %q}}
`, filepath.Join(dir, "data"), host, certificateFile, write("key.pem", key), write("htpasswd", []byte(registryUser+":"+registryHash+"\n")))

	server := exec.CommandContext(t.Context(), "docker-registry", "serve", write("registry.yaml", []byte(settings)))
	must(0, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test has killed it
	for ctx := testenv.Context(t); ; time.Sleep(20 * time.Millisecond) {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", host); err == nil {
			_ = conn.Close()
			return host, certificateFile, client
		} else if ctx.Err() != nil {
			t.Fatal("the registry did not start: ", err)
		}
	}
}

// registryBuilder stores images in a real repository.
func registryBuilder(t *testing.T, host, name string, client *http.Client) ocitest.Builder {
	repository := must(oras.NewRepository(host + "/" + name))
	repository.Client = &auth.Client{Client: client, Credential: auth.StaticCredential(host, auth.Credential{Username: registryUser, Password: registryPassword})}
	return func(mediaType string, content []byte, tag string) {
		part := oci.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(content), Size: int64(len(content))}
		must(0, repository.Push(t.Context(), part, bytes.NewReader(content)))
		if tag != "" {
			must(0, repository.Tag(t.Context(), part, tag))
		}
	}
}

func TestIntegrationRegistryAndCosign(t *testing.T) {
	for _, program := range []string{"docker-registry", "cosign"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
	host, certificate, client := startRegistry(t)
	tags := registryBuilder(t, host, "outside", client).Layouts(testenv.Module(t, "edition"))
	testscript.Run(t, testscript.Params{
		Dir: "testdata/registry",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			// login PASSWORD does what docker login would, in the present home folder.
			"login": func(ts *testscript.TestScript, _ bool, args []string) {
				dir, login := filepath.Join(ts.Getenv("HOME"), ".docker"), base64.StdEncoding.EncodeToString([]byte(registryUser+":"+args[0]))
				ts.Check(os.MkdirAll(dir, 0o700))
				ts.Check(os.WriteFile(filepath.Join(dir, "config.json"), fmt.Appendf(nil, `{"auths":{%q:{"auth":%q}}}`, host, login), 0o600))
			},
			// sign FLAG... signs the reference that the command before has printed.
			"sign": func(ts *testscript.TestScript, _ bool, flags []string) {
				reference := strings.TrimPrefix(strings.TrimSpace(ts.ReadFile("stdout")), "oci://")
				ts.Check(ts.Exec("cosign", append([]string{"sign", reference, "-y", "--use-signing-config=false", "--tlog-upload=false"}, flags...)...))
			},
			"add-each-layout": func(ts *testscript.TestScript, _ bool, _ []string) {
				for _, tag := range tags {
					ts.Check(ts.Exec("wasmtool", "add", tag, "oci://"+host+"/outside:"+tag))
				}
			},
		},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "HOME="+filepath.Join(env.WorkDir, "home"), "SSL_CERT_FILE="+certificate, "COSIGN_PASSWORD=",
				"WASMTOOL_CONFIG=wasmtool.yaml", "PASSWORD="+registryPassword, "REGISTRY=oci://"+host)
			writeRemoteModules(t, env.WorkDir)
			return nil
		},
	})
}
