package postgres_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/catalog/postgres"
)

// refusal checks that err says want, and that nothing in its chain holds a secret.
func refusal(t *testing.T, err error, want string, secrets ...string) {
	t.Helper()
	if err == nil || !strings.Contains(chain(err), want) {
		t.Errorf("got %s, want %q", chain(err), want)
	}
	for _, secret := range secrets {
		if strings.Contains(chain(err), secret) {
			t.Errorf("%q is in %s", secret, chain(err))
		}
	}
}

func chain(err error) (text string) {
	for ; err != nil; err = errors.Unwrap(err) {
		text += fmt.Sprintf("%v %#v\n", err, err)
	}
	return text
}

func TestMalformedURLsHideThePassword(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://me:hun@ter2@127.0.0.1/db":                        "ambiguous",
		"postgres://me:hun/ter2@127.0.0.1/db":                        "ambiguous",
		"postgres://127.0.0.1?password=hun@ter2":                     "ambiguous",
		"postgres://me:hun%ter2@127.0.0.1/db":                        "malformed",
		"postgres://me:hun ter2@127.0.0.1/db":                        "malformed",
		"postgres://me:hunter2@[::1/db":                              "malformed",
		"postgres://127.0.0.1/db?password=hun&ter2":                  "malformed",
		"postgres://me:hunter2/db":                                   "the port",
		"postgres://127.0.0.1/db?password=hunter2&sslmode=yes":       "the sslmode",
		"postgres://me:hunter2@127.0.0.1/db?pool_max_conns=0":        "the pool_max_conns",
		"postgres://me:hunter2@127.0.0.1/db?sslrootcert=missing.pem": "cannot be read",
		"postgres://127.0.0.1/db?refresh=hunter2":                    "the refresh",
		"postgres://127.0.0.1/db?refresh=1ms":                        "at least 1s",
		"postgres://127.0.0.1/db?keepalives=hunter2":                 "the keepalives",
		"postgres://127.0.0.1/db?hostaddr=hunter2":                   "the hostaddr",
		"postgres://127.0.0.1/db?ssl_min_protocol_version=hunter2":   "the ssl_min_protocol_version",
		"postgres://me:hunter2@127.0.0.1/db?gssencmode=require":      "GSSAPI encryption is not supported",
		"postgres://me:hunter2@127.0.0.1/db?sslcrl=revoked.pem":      "the sslcrl in the URL asks for a check",
		"postgres:/me:hunter2@127.0.0.1/db":                          "not a postgres:// URL",
		"host=127.0.0.1 password=hunter2":                            "not a postgres:// URL",
	} {
		t.Run(url, func(t *testing.T) {
			_, err := postgres.Open(t.Context(), url)
			refusal(t, err, want, "hun", "ter2")
		})
	}
}
