package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/config"
	"github.com/wasmtool/wasmtool/config/oidc"
	"github.com/wasmtool/wasmtool/internal/testing/oidctest"
	"github.com/wasmtool/wasmtool/registry"
)

const adasToken, bobsToken = "the-token-that-ada-has", "the-token-that-bob-has"

func wantCaller(t *testing.T, host *config.Host, token, want string) {
	t.Helper()
	caller, err := host.Registry().Login().Authenticate(t.Context(), token)
	got := fmt.Sprint(caller)
	if err != nil {
		got = string(abi.CodeOf(err))
	}
	if got != want {
		t.Errorf("%.30s is %s, want %s (%v)", token, got, want, err)
	}
}

func TestTokensFollowTheirFiles(t *testing.T) {
	inScratchDirectory(t)
	dir := t.TempDir()
	ada, bob := filepath.Join(dir, "ada"), filepath.Join(dir, "bob")
	save(t, ada, "\uFEFF"+adasToken+"\r\n")
	save(t, bob, bobsToken)
	source := fmt.Sprintf("callers: {ada: {tokenFile: %q, tenant: acme, roles: [r]}, bob: {tokenFile: %q}, local: {}}\nroles: {r: {tools: [native]}}", ada, bob)
	host, nextReload := open(t, source, config.Options{})
	host.Watch(t.Context(), nil)
	hears := func(part string) {
		for !strings.Contains(fmt.Sprint(nextReload()), part) {
		}
	}
	wantCaller(t, host, adasToken, "{ada acme [r]}")
	wantCaller(t, host, "", "denied")

	if err := os.Remove(bob); err != nil {
		t.Fatal(err)
	}
	hears(`"bob" cannot log in`)
	wantCaller(t, host, bobsToken, "denied")
	wantCaller(t, host, adasToken, "{ada acme [r]}")

	save(t, file, source+"\nbroken")
	save(t, ada, adasToken+"-now")
	save(t, bob, adasToken+"-now")
	hears("the same token")
	wantCaller(t, host, adasToken, "denied")
	wantCaller(t, host, adasToken+"-now", "denied")

	save(t, bob, bobsToken)
	save(t, file, source)
	hears("<nil>")
	wantCaller(t, host, adasToken+"-now", "{ada acme [r]}")

	save(t, file, "version: 1")
	hears("no longer has callers")
	wantCaller(t, host, bobsToken, "denied")
}

func TestAJWTNamesItsOwnCaller(t *testing.T) {
	issuer := oidctest.Start(t, nil)
	for claimNames, tokens := range map[string]map[string]oidctest.Claims{
		"tenantClaim: org, rolesClaim: groups": {
			"{oidc:ada acme [a b]}":               {"sub": "ada", "org": "acme", "groups": []any{"a", true, "b"}},
			"{oidc:ada 9007199254740993 [not a]}": {"sub": "ada", "org": int64(9007199254740993), "groups": "not a"},
			"{oidc:ada  []}":                      {"sub": "ada", "org": []string{"acme", "other"}, "Groups": "a"},
			"denied":                              {"org": "acme"},
		},
		"tenantClaim: 'https://example.com/org', rolesClaim: realm.roles": {
			"{oidc:bob acme [a]}": {"sub": "bob", "https://example.com/org": "acme", "realm": oidctest.Claims{"roles": []string{"a"}}},
		},
		"rolesClaim: scope": {"{oidc:bob  [a]}": {"sub": "bob", "scope": " a ", "": "acme"}},
	} {
		host, _ := open(t, fmt.Sprintf("callers: {ada: {}}\noidc: {issuer: %q, audience: tools, %s}", issuer.URL, claimNames), config.Options{Verifier: &oidc.Verifier{}})
		for want, claims := range tokens {
			wantCaller(t, host, issuer.Token("tools", claims), want)
		}
		wantCaller(t, host, issuer.Token("mail", oidctest.Claims{"sub": "ada"}), "denied")
	}
}

func TestOpenRefusesABadLogin(t *testing.T) {
	inScratchDirectory(t)
	dir := t.TempDir()
	save(t, filepath.Join(dir, "ada"), adasToken)
	save(t, "short", "secret")
	ada := fmt.Sprintf("callers: {ada: {tokenFile: %q}}", filepath.Join(dir, "ada"))
	for _, test := range []struct {
		source string
		grants registry.Grants
		want   string
	}{
		{source: "callers: {ada: {tokenFile: secret-by-mistake}}", want: `"ada" cannot log in: tokenFile: it must name a file`},
		{source: "callers: {ada: {tokenFile: short}}", want: "a token has 16 to"},
		{source: "\ncallers: {'oidc:ada': {}}", want: "line 2"},
		{source: "oidc:", want: "oidc"},
		{source: "oidc: {issuer: 'https://login.example.com'}", want: "needs both issuer and audience"},
		{source: "oidc: {issuer: 'http://login.example.com', audience: a}", want: "must begin with https://"},
		{source: "oidc: {issuer: login.example.com, audience: a}", want: "is not a URL"},
		{source: "oidc: {issuer: 'https://a.example/.well-known/openid-configuration', audience: a}", want: "such as https://a.example"},
		{source: "oidc: {issuer: 'https://a.example', audience: a, scopes: [a b]}", want: "is not one scope"},
		{source: "oidc: {issuer: 'https://a.example', audience: a}", want: "config.Options.Verifier"},
		{ada, registry.Grants{Files: []registry.Mount{{Path: dir}}}, `exposes the token of "ada"`},
		{ada, registry.Grants{Env: map[string]string{"A": "Bearer " + adasToken}}, `holds the token of "ada"`},
	} {
		save(t, file, test.source)
		_, err := config.Open(t.Context(), file, granting(test.grants))
		if got := fmt.Sprint(err); !strings.Contains(got, test.want) || strings.Contains(got, "secret") || strings.Contains(got, adasToken) {
			t.Errorf("%s gives %s, want %s", test.source, got, test.want)
		}
	}
}
