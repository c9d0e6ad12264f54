package config

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wasmtool/wasmtool/capability/httpgrant"
	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
)

const maxCABytes = 4 << 20

// httpGrant is grants.http, with its files and variables not yet read.
type httpGrant struct {
	options httpgrant.Options
	secrets []secret
	caFile  string
}

// secret has its value in a variable or a file, or gets it by OAuth.
type secret struct {
	httpgrant.Secret
	env, file string
	oauth     *oauthSecret
}

func readHTTP(v yamlnode.Node) (*httpGrant, error) {
	if v.Kind != yaml.MappingNode {
		return nil, v.Expected("a mapping such as {hosts: [api.example.com]}")
	}
	var g httpGrant
	err := yamlnode.Fields{
		"hosts":        yamlnode.Into(&g.options.Hosts, yamlnode.ListOf("[api.example.com]", hostEntry)),
		"networks":     yamlnode.Into(&g.options.Networks, yamlnode.ListOf("[10.0.0.0/8]", yamlnode.Scalar(parseNetwork))),
		"secrets":      yamlnode.Into(&g.secrets, yamlnode.ListOf("["+secretExample+"]", readSecret)),
		"ca":           yamlnode.Into(&g.caFile, hostPath),
		"proxy":        yamlnode.Into(&g.options.Proxy, yamlnode.Bool),
		"maxRequests":  yamlnode.Into(&g.options.MaxRequests, yamlnode.Scalar(parseCount[int])),
		"maxRedirects": yamlnode.Into(&g.options.MaxRedirects, yamlnode.Scalar(parseCount[int])),
		"maxResponse":  yamlnode.Into(&g.options.MaxResponse, yamlnode.Scalar(parseSize)),
	}.Read(v)
	if err == nil && len(g.options.Hosts) == 0 {
		err = v.Errorf("no host is granted; add hosts: [api.example.com], or remove the grant")
	}
	return &g, err
}

func hostEntry(v yamlnode.Node) (string, error) {
	if v.Kind != yaml.ScalarNode {
		return "", v.Expected(`a host such as api.example.com or "GET api.example.com/v1"`)
	}
	return yamlnode.Scalar(func(s string) (string, error) { return s, httpgrant.CheckHost(s) })(v)
}

func parseNetwork(s string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(s); err == nil {
		return addr.Unmap().Prefix(addr.Unmap().BitLen())
	}
	network, err := netip.ParsePrefix(s)
	if err != nil || network.Addr().Is4In6() {
		return network, fmt.Errorf("%s is not an address or a range; write it like 10.1.2.3 or 10.0.0.0/8", yamlnode.Quote(s))
	}
	return network, nil
}

const secretExample = "{host: api.example.com, header: Authorization, prefix: Bearer, env: API_TOKEN}"

func readSecret(v yamlnode.Node) (s secret, err error) {
	if v.Kind != yaml.MappingNode { // not shown, since it may be the secret itself
		return s, v.Errorf("expected a mapping such as %s", secretExample)
	}
	err = yamlnode.Fields{
		"host":   yamlnode.Into(&s.Host, hostEntry),
		"header": yamlnode.Into(&s.Header, word),
		"query":  yamlnode.Into(&s.Query, word),
		"path":   yamlnode.Into(&s.Path, pathTemplate),
		"oauth":  yamlnode.Into(&s.oauth, readOAuth),
		"prefix": yamlnode.Into(&s.Prefix, yamlnode.Text),
		"env":    yamlnode.Into(&s.env, word),
		"file":   yamlnode.Into(&s.file, hostPath),
	}.Read(v)
	places := len(slices.DeleteFunc([]string{s.Header, s.Query, s.Path}, func(place string) bool { return place == "" }))
	switch {
	case err != nil:
	case s.Host == "":
		err = v.Errorf("it is bound to no host; write it like %s", secretExample)
	case places > 1 || places == 0 && s.oauth == nil:
		err = v.Errorf("it needs either header or query, or else path, to say where in a request it goes")
	case s.oauth == nil:
		err = s.checkSource(v)
	case s.env != "" || s.file != "":
		err = v.Errorf("with oauth it takes no env or file; put that under oauth.clientSecret or oauth.refreshToken")
	}
	// YAML drops the space after an unquoted Bearer.
	if strings.EqualFold(s.Header, "Authorization") && s.Prefix != "" && strings.Trim(strings.ToLower(s.Prefix), "abcdefghijklmnopqrstuvwxyz") == "" {
		s.Prefix += " "
	}
	return s, err
}

func (s *secret) checkSource(v yamlnode.Node) error {
	switch {
	case (s.env == "") == (s.file == ""):
		return v.Errorf("it needs either env or file, to say where its value is kept")
	case strings.HasPrefix(s.env, "$"):
		return v.Errorf("write the name of the variable without a $")
	}
	return nil
}

// reader returns what reads the variable or the file, or nil if there is neither.
func (s *secret) reader() func() (string, error) {
	switch {
	case s.file != "":
		return httpgrant.FromFile(s.file)
	case s.env != "":
		return httpgrant.FromEnv(s.env)
	}
	return nil
}

func pathTemplate(v yamlnode.Node) (string, error) {
	return yamlnode.Scalar(func(s string) (string, error) { return s, httpgrant.CheckPath(s) })(v)
}

func allowHTTP(t *Tool, detail string) error {
	host := strings.TrimPrefix(detail, "=")
	if host == "" {
		return errors.New("http needs a host; write it like http=api.example.com")
	}
	if t.http == nil {
		t.http = &httpGrant{}
	}
	t.http.options.Hosts = append(t.http.options.Hosts, host)
	return httpgrant.CheckHost(host)
}

func (g *httpGrant) open() (_ *httpgrant.Grant, err error) {
	opts := g.options
	for _, s := range g.secrets {
		if s.Value = s.reader(); s.oauth != nil {
			if s.OAuth, err = s.oauth.open(); err != nil {
				return nil, err
			}
		}
		opts.Secrets = append(opts.Secrets, s.Secret)
	}
	if g.caFile != "" {
		if opts.RootCAs, err = systemRootsWith(g.caFile); err != nil {
			return nil, fmt.Errorf("ca: %w", err)
		}
	}
	return httpgrant.New(opts)
}

func systemRootsWith(path string) (*x509.CertPool, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	pem, err := io.ReadAll(io.LimitReader(text.NewReader(file), maxCABytes+1))
	if err != nil {
		return nil, err
	}
	if len(pem) > maxCABytes {
		return nil, fmt.Errorf("%s is over the limit of %s; is this the right file?", path, text.Size(maxCABytes))
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form, which begins with -----BEGIN CERTIFICATE-----", path)
	}
	return roots, nil
}

func (g *httpGrant) files(tool string) []hostFile {
	if g == nil {
		return nil
	}
	files := []hostFile{{what: "the certificates that " + yamlnode.Quote(tool) + " trusts", path: g.caFile}}
	for _, s := range g.sources() {
		files = append(files, hostFile{what: "a secret of " + yamlnode.Quote(tool), path: s.file, private: true})
	}
	return files
}
