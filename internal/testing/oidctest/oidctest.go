// Package oidctest runs an OpenID Connect provider on loopback. It signs the tokens
// that a test asks for, and takes a client through the authorization code flow, in
// which the user is logged in already and agrees at once.
package oidctest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
)

// Claims is the content of a token. A nil value leaves a default claim out.
type Claims = map[string]any

// Issuer is a running provider.
type Issuer struct {
	URL string
	// Down makes every request fail with 503.
	Down atomic.Bool
	// Requests counts those that have arrived.
	Requests atomic.Int64

	user   Claims
	key    atomic.Pointer[jose.JSONWebKey]
	grants sync.Map // of the url.Values of an authorization request, by its code
}

// Start runs a provider until the test ends. Whoever logs in there has the user's claims.
func Start(t testing.TB, user Claims) *Issuer {
	i := &Issuer{user: user}
	i.Rotate()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", i.describe)
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{i.key.Load().Public()}})
	})
	mux.HandleFunc("POST /register", register)
	mux.HandleFunc("GET /authorize", i.authorize)
	mux.HandleFunc("POST /token", i.exchange)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if i.Requests.Add(1); i.Down.Load() {
			http.Error(w, "down for maintenance", http.StatusServiceUnavailable)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	i.URL = web.URL
	return i
}

// Rotate signs with a new key from now on, and withdraws the old one.
func (i *Issuer) Rotate() {
	i.key.Store(&jose.JSONWebKey{Key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), KeyID: rand.Text(), Algorithm: string(jose.ES256), Use: "sig"})
}

// Token signs the claims. By default it is from this issuer, and lasts an hour.
func (i *Issuer) Token(audience string, claims Claims) string {
	all := Claims{"iss": i.URL, "aud": audience, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, claims)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: i.key.Load()}, nil))
	return must(must(signer.Sign(must(json.Marshal(all)))).CompactSerialize())
}

func (i *Issuer) describe(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, map[string]any{
		"issuer": i.URL, "jwks_uri": i.URL + "/keys", "registration_endpoint": i.URL + "/register",
		"authorization_endpoint": i.URL + "/authorize", "token_endpoint": i.URL + "/token",
		"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
		"subject_types_supported": []string{"public"}, "id_token_signing_alg_values_supported": []string{"ES256"},
	})
}

func register(w http.ResponseWriter, r *http.Request) {
	client := map[string]any{}
	_ = json.NewDecoder(r.Body).Decode(&client) // any client will do
	client["client_id"] = rand.Text()
	reply(w, http.StatusCreated, client)
}

func (i *Issuer) authorize(w http.ResponseWriter, r *http.Request) {
	asked, code := r.URL.Query(), rand.Text()
	i.grants.Store(code, asked)
	http.Redirect(w, r, asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode(), http.StatusFound)
}

// exchange gives a token for the resource that the client named.
func (i *Issuer) exchange(w http.ResponseWriter, r *http.Request) {
	grant, _ := i.grants.LoadAndDelete(r.FormValue("code"))
	asked, _ := grant.(url.Values)
	proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	if asked.Get("code_challenge") != base64.RawURLEncoding.EncodeToString(proof[:]) {
		reply(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant"})
		return
	}
	reply(w, http.StatusOK, map[string]any{"token_type": "Bearer", "expires_in": 3600, "access_token": i.Token(asked.Get("resource"), i.user)})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has left
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
