package config

import (
	"strings"
	"testing"
)

func TestFaultsInOAuthAndPathSecrets(t *testing.T) {
	const client = "clientId: a, clientSecret: {env: S}"
	for keys, want := range map[string]string{
		"oauth: sesame":           "expected a mapping",
		"oauth: {" + client + "}": "tokenUrl cannot be used",
		"oauth: {tokenUrl: 'http://a.com', " + client + "}":                           "only loopback",
		"oauth: {tokenUrl: 'https://a:sesame@a.com', " + client + "}":                 "no user or password",
		"oauth: {tokenUrl: 'https://a.com', clientId: a}":                             "needs clientSecret, refreshToken or both",
		"oauth: {tokenUrl: 'https://a.com', refreshToken: {env: S}}":                  "needs a clientId",
		"oauth: {tokenUrl: 'https://a.com', clientSecret: sesame}":                    "a config holds no secret",
		"oauth: {tokenUrl: 'https://a.com', params: {grant_type: x}, " + client + "}": "may not have grant_type",
		"oauth: {tokenUrl: 'https://a.com', " + client + "}, env: S":                  "takes no env or file",
		"path: /botsesame, env: S":                                                    "one name in braces",
		"path: '/{a}/{b}', env: S":                                                    "one name in braces",
		"path: '/{a}', query: a, env: S":                                              "either header or query, or else path",
	} {
		_, err := Parse(strings.NewReader(granting("http: {hosts: [a.com], secrets: [{host: a.com, "+keys+"}]}")), ".")
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "line 4") || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}
