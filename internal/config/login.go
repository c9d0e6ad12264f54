package config

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
	"github.com/wasmtool/wasmtool/registry"
)

// subjectPrefix begins the name of each caller from the OIDC provider and of no
// configured one, so that neither can reach the other's data.
const subjectPrefix = "oidc:"

const oidcExample = "{issuer: https://login.example.com, audience: https://tools.example.com}"

// Verifier checks a JWT, as package config/oidc does.
type Verifier interface {
	Verify(ctx context.Context, issuer, audience, token string) (claims json.RawMessage, err error)
}

// provider is the oidc key.
type provider struct {
	issuer, audience, resource string
	tenantClaim, rolesClaim    string
	scopes                     []string
}

func readProvider(v yamlnode.Node) (*provider, error) {
	if v.Kind != yaml.MappingNode {
		return nil, v.Expected("a mapping such as " + oidcExample)
	}
	var p provider
	err := yamlnode.Fields{
		"issuer":      yamlnode.Into(&p.issuer, yamlnode.Scalar(parseIssuer)),
		"audience":    yamlnode.Into(&p.audience, word),
		"resource":    yamlnode.Into(&p.resource, yamlnode.Scalar(parseResource)),
		"tenantClaim": yamlnode.Into(&p.tenantClaim, word),
		"rolesClaim":  yamlnode.Into(&p.rolesClaim, word),
		"scopes":      yamlnode.Into(&p.scopes, yamlnode.ListOf("[openid, groups]", yamlnode.Scalar(parseScope))),
	}.Read(v)
	if err == nil && (p.issuer == "" || p.audience == "") {
		err = v.Errorf("it needs both issuer and audience; write it like %s", oidcExample)
	}
	if resource, err := parseResource(p.audience); err == nil && p.resource == "" {
		p.resource = resource
	}
	return &p, err
}

func parseResource(s string) (string, error) {
	u, err := url.Parse(s)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || strings.ContainsAny(s, `?#"`) {
		return "", fmt.Errorf("%s is not a URL without a login, query or fragment; write it like https://example.com/path", yamlnode.Quote(yamlnode.WithoutPassword(s)))
	}
	return s, nil
}

func parseIssuer(s string) (string, error) {
	if _, err := parseResource(s); err != nil {
		return "", err
	}
	if u, _ := url.Parse(s); !rule.IsSecureURL(u) {
		return "", errors.New("it must begin with https://, since its keys are trusted; only loopback may use http://")
	}
	if issuer, _, isDocument := strings.Cut(s, "/.well-known/"); isDocument {
		return "", fmt.Errorf("that is the issuer's document; write the issuer as its tokens have it, such as %s", issuer)
	}
	return s, nil
}

func parseScope(s string) (string, error) {
	if s == "" || strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }) {
		return "", fmt.Errorf("%s is not one scope; list them like [openid, groups]", yamlnode.Quote(s))
	}
	return s, nil
}

// openLogin reads the callers' tokens, and gives the registry a login if the config
// has callers or oidc.
func (s *Setup) openLogin(c *Config, verifier Verifier) error {
	if c.Callers == nil && c.provider == nil {
		return nil
	}
	tokens, p := &callerTokens{callers: c.Callers}, c.provider
	s.tokens, s.LoginFaults = tokens, tokens.read()
	s.Options.Login = &registry.Login{Authenticate: func(ctx context.Context, token string) (capability.Caller, error) {
		caller, known := tokens.owner(token)
		switch {
		case known:
			return caller, nil
		case p == nil || strings.Count(token, ".") != 2:
			return caller, abi.Errorf(abi.Denied, "the token is not a caller's")
		}
		claims, err := verifier.Verify(ctx, p.issuer, p.audience, token)
		if err != nil {
			return caller, err
		}
		return p.callerOf(claims)
	}}
	if p == nil {
		return nil
	}
	s.Options.Login.Issuer, s.Options.Login.Resource, s.Options.Login.Scopes = p.issuer, p.resource, p.scopes
	if verifier == nil {
		return errors.New("the config has oidc, whose tokens this program cannot check; remove the key, or set config.Options.Verifier to a Verifier of package config/oidc")
	}
	return nil
}

// KeepLogin shuts everybody out if a reload has lost the login that there was before.
// Otherwise a slip in the config would open the server to all.
func (s *Setup) KeepLogin(before *Setup) {
	if before.tokens != nil && s.Options.Login == nil {
		_ = s.openLogin(&Config{Callers: map[string]Caller{}}, nil) // only oidc can fail
		s.LoginFaults = []error{fmt.Errorf("the config no longer has callers or oidc, so clients %w; put one back, or restart to serve without them", ErrLockedOut)}
	}
}

// callerOf reads a token's checked claims. A tenant or a role of the wrong type is
// left out, which only narrows what the caller may do.
func (p *provider) callerOf(raw json.RawMessage) (caller capability.Caller, err error) {
	var claims map[string]any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber() // or two long ids could round to one tenant
	if err := decoder.Decode(&claims); err != nil {
		return caller, abi.Errorf(abi.Denied, "the token's claims are not a JSON object")
	}
	subject := nameIn(claims["sub"])
	if subject == "" {
		return caller, abi.Errorf(abi.Denied, "the token names nobody: it needs a sub of up to %d bytes", maxCallerName)
	}
	caller = capability.Caller{Name: subjectPrefix + subject, Tenant: nameIn(claim(claims, p.tenantClaim))}
	roles := claim(claims, p.rolesClaim)
	if scopes, isText := roles.(string); isText && (p.rolesClaim == "scope" || p.rolesClaim == "scp") {
		caller.Roles = strings.Fields(scopes)
		return caller, nil
	}
	list, isList := roles.([]any)
	if !isList {
		list = []any{roles}
	}
	for _, role := range list {
		if name := nameIn(role); name != "" {
			caller.Roles = append(caller.Roles, name)
		}
	}
	return caller, nil
}

// claim finds a name as it stands, such as https://example.com/roles, or else as a
// path, such as realm_access.roles.
func claim(claims map[string]any, name string) any {
	if name == "" {
		return nil
	}
	if value, found := claims[name]; found {
		return value
	}
	first, rest, _ := strings.Cut(name, ".")
	inner, _ := claims[first].(map[string]any)
	return claim(inner, rest)
}

// nameIn returns "" for a value that cannot name a caller, a tenant or a role.
func nameIn(value any) string {
	name, _ := value.(string)
	if number, isNumber := value.(json.Number); isNumber {
		name = number.String()
	}
	if len(name) > maxCallerName || strings.ContainsFunc(name, unicode.IsControl) {
		return ""
	}
	return name
}
