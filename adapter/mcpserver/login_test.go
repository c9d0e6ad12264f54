package mcpserver

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

// loginOf takes each name as that caller's token, and gives it the role of that name.
func loginOf(names ...string) *registry.Login {
	return &registry.Login{Authenticate: func(_ context.Context, token string) (capability.Caller, error) {
		for _, name := range names {
			if token == name {
				return capability.Caller{Name: name, Roles: []string{name}}, nil
			}
		}
		if token == "unchecked" {
			return capability.Caller{}, errors.New("login.internal is down")
		}
		return capability.Caller{}, abi.Errorf(abi.Denied, "nobody has that token")
	}}
}

func as(caller string) headers { return headers{"Authorization": "Bearer " + caller} }

// derive is newRegistry for a test that sets other options too.
func derive(t *testing.T, opts registry.Options) *registry.Registry {
	base := newRegistry(t, nil)
	opts.Engine, opts.CacheDir = testenv.Engine(), testenv.CacheDir(t)
	if opts.Tools == nil {
		opts.Tools = tools{}
	}
	opts.Tools["test"] = registry.ToolSpec{Type: "mock"}
	reg := must(base.Derive(opts, "native", "test"))
	t.Cleanup(func() { _ = reg.Close() })
	return reg
}

func recorded(t *testing.T, h http.Handler, method, url, body string, more headers) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, newRequest(testenv.Context(t), method, url, strings.NewReader(body), more))
	return recorder
}

func TestWithALoginEveryRequestNeedsItsToken(t *testing.T) {
	s := New(derive(t, registry.Options{Login: loginOf("ada")}), Options{})
	for title, test := range map[string]struct {
		access  Access
		route   string
		headers headers
		want    int
	}{
		"a caller":                        {Access{}, "POST /mcp", as("ada"), http.StatusOK},
		"a caller elsewhere":              {Access{}, "POST /mcp", headers{"Authorization": "bearer ada", "Local": "192.0.2.1"}, http.StatusOK},
		"loopback":                        {Access{}, "POST /mcp", nil, http.StatusUnauthorized},
		"a stream":                        {Access{}, "GET /mcp", nil, http.StatusUnauthorized},
		"a stranger":                      {Access{}, "POST /mcp", as("eve"), http.StatusUnauthorized},
		"the server's token":              {Access{Token: token}, "POST /mcp", as(token), http.StatusUnauthorized},
		"a host that names no caller":     {Access{Authenticated: true}, "POST /mcp", nil, http.StatusUnauthorized},
		"the provider is down":            {Access{}, "POST /mcp", as("unchecked"), http.StatusServiceUnavailable},
		"metrics on loopback":             {Access{}, "GET /metrics", nil, http.StatusUnauthorized},
		"metrics for a caller":            {Access{Token: token}, "GET /metrics", as("ada"), http.StatusUnauthorized},
		"metrics with the server's token": {Access{Token: token}, "GET /metrics", as(token), http.StatusOK},
		"a probe":                         {Access{}, "GET /healthz", nil, http.StatusOK},
		"metadata without an issuer":      {Access{}, "GET " + metadataPath, nil, http.StatusNotFound},
	} {
		method, path, _ := strings.Cut(test.route, " ")
		if status, body := send(t, s.Handler(test.access), method, path, request("1", "ping", "{}"), test.headers); status != test.want || strings.Contains(body, "login.internal") {
			t.Errorf("%s: got %d %.200s, want %d", title, status, body, test.want)
		}
	}
	vouching := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Handler(Access{Authenticated: true}).ServeHTTP(w, r.WithContext(capability.WithCaller(r.Context(), capability.Caller{Name: "bob"})))
	})
	if status, body := send(t, vouching, "POST", "/mcp", request("1", "ping", "{}"), nil); status != http.StatusOK {
		t.Errorf("a caller whom the host vouches for: got %d %s", status, body)
	}
}

func TestARefusalSaysWhereToLogIn(t *testing.T) {
	for resource, want := range map[string]struct{ host, metadata, resource string }{
		"":                                  {"localhost:8080", "http://localhost:8080" + metadataPath + "/mcp", "http://localhost:8080/mcp"},
		"https://tools.example.com":         {"tools.example.com", "https://tools.example.com" + metadataPath, "https://tools.example.com"},
		"https://tools.example.com/a/b/mcp": {"127.0.0.1:8080", "https://tools.example.com" + metadataPath + "/a/b/mcp", "https://tools.example.com/a/b/mcp"},
	} {
		login := loginOf()
		login.Issuer, login.Resource, login.Scopes = "https://login.example.com/", resource, []string{"openid", "groups"}
		h := New(derive(t, registry.Options{Login: login}), Options{}).Handler(Access{})
		challenge := realm + `, resource_metadata="` + want.metadata + `", scope="openid groups"`
		for token, challenge := range map[string]string{"": challenge, "eve": challenge + `, error="invalid_token"`} {
			if got := recorded(t, h, "POST", "http://"+want.host+"/mcp", "", as(token)).Header().Get("WWW-Authenticate"); got != challenge {
				t.Errorf("got %s\nwant %s", got, challenge)
			}
		}
		wantIn(t, recorded(t, h, "GET", want.metadata, "", nil).Body.String(), `"resource":"`+want.resource+`"`, `"authorization_servers":["https://login.example.com/"]`)
		wantIn(t, recorded(t, h, "GET", "http://"+want.host+issuerMetadataPath, "", nil).Header().Get("Location"), "https://login.example.com/.well-known/openid-configuration")
	}
}

func TestACallerLearnsOnlyOfItsOwnTools(t *testing.T) {
	var passed []string
	watch := func(ctx context.Context, c *registry.Call, next func(context.Context) error) error {
		passed = append(passed, c.Uses)
		return next(ctx)
	}
	h := New(derive(t, registry.Options{
		Login: loginOf("ada", "bob", "eve"), Tools: tools{"broken": {Module: []byte("no module")}}, Steps: []registry.Step{watch},
		Roles: map[string]registry.Role{"ada": {Tools: []string{"test.add"}}, "bob": {Tools: []string{"native", "broken"}}},
	}), Options{}).Handler(Access{})
	post := func(caller, body string) string {
		_, reply := send(t, h, "POST", "/mcp", body, as(caller))
		return reply
	}
	list := request("1", "tools/list", "{}")
	if got := post("ada", list); strings.Count(got, `"inputSchema"`) != 1 || !strings.Contains(got, "test_add") {
		t.Errorf("ada is shown %s", got)
	}
	wantIn(t, post("eve", list), `"tools":[]`)
	unknown := post("ada", callRequest("1", "nothing", "{}"))
	wantIn(t, unknown, `"text":"denied: none of your roles`)
	for _, name := range []string{"native_echo", "native_eco", "broken_run"} {
		if got := post("ada", callRequest("1", name, "{}")); strings.ReplaceAll(got, name, "nothing") != unknown {
			t.Errorf("%s is told from a name that does not exist: %s", name, got)
		}
	}
	if len(passed) > 0 {
		t.Errorf("%s got past the roles", passed)
	}
	wantIn(t, post("ada", callRequest("1", "test_ad", "{}")), `did you mean \"test_add\"`)
	wantIn(t, post("ada", callRequest("1", "test_add", `{"a":1,"b":2}`)), `"total":3`)
	wantIn(t, post("bob", callRequest("1", "broken_run", "{}")), "invalid_module")
}

func TestASessionIsOfNoUseToAnotherCaller(t *testing.T) {
	s := New(derive(t, registry.Options{Login: loginOf("ada", "bob")}), Options{})
	h := s.Handler(Access{})
	post := func(caller, body string) string {
		_, reply := send(t, h, "POST", "/mcp", body, headers{"Authorization": "Bearer " + caller, headerSession: "shared"})
		return reply
	}
	post("bob", request("1", "logging/setLevel", `{"level":"error"}`))
	wantIn(t, post("ada", callRequest("1", "test_repeat", `{"text":"a"}`)), "notifications/message")

	ended := make(chan string)
	go func() { ended <- post("ada", callRequest("7", "test_spin", "{}")) }()
	eventually(t, "the call runs", func() bool { return s.current().registry.Stats().Running == 1 })
	const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`
	post("bob", cancel)
	for _, x := range s.clients.inFlight.Range {
		if !x.(*exchange).wanted() {
			t.Error("bob canceled ada's call")
		}
	}
	post("ada", cancel)
	if reply := <-ended; reply != "" {
		t.Errorf("ada could not cancel it: %s", reply)
	}
}

func TestAStreamEndsWithItsToken(t *testing.T) {
	s := New(derive(t, registry.Options{Login: loginOf("ada", "bob")}), Options{})
	web := startHTTP(t, s, Access{})
	_, stream := open(t, web, "GET", nil, as("ada"))
	_, subscription := open(t, web, "POST", strings.NewReader(request("1", "subscriptions/listen", `{"notifications":{"toolsListChanged":true},`+modernMeta("{}")+`}`)),
		headers{"Authorization": "Bearer ada", headerRevision: revisionWithoutHandshake, "Mcp-Method": "subscriptions/listen"})
	s.Swap(derive(t, registry.Options{Login: loginOf("bob")}))
	for _, body := range []io.Reader{stream, subscription} {
		if got, err := io.ReadAll(body); err != nil || strings.Contains(string(got), `"error"`) {
			t.Errorf("got %s, %v", got, err)
		}
	}
	if status, _ := open(t, web, "GET", nil, as("ada")); status != http.StatusUnauthorized {
		t.Errorf("a withdrawn token got %d", status)
	}
}

func modernMeta(capabilities string) string {
	return `"_meta":{"io.modelcontextprotocol/protocolVersion":"` + revisionWithoutHandshake + `","io.modelcontextprotocol/clientCapabilities":` + capabilities + `}`
}
