package inspect

import (
	"testing"

	"github.com/wasmtool/wasmtool/internal/ironclaw"
)

func TestOnlyPlainWordsOfAManifestReachTheSuggestedConfig(t *testing.T) {
	manifest, err := ironclaw.Parse([]byte(`runtime = {module = "a.wasm"}
[[tools]]
network_targets = [
  {scheme = "https", host_pattern = "*.files.example"}, {scheme = "https", host_pattern = "*.com"}, {scheme = "http", host_pattern = "plain.example"},
  {scheme = "https", host_pattern = "127.0.0.1"}, {scheme = "https", host_pattern = "localhost"}, {scheme = "https", host_pattern = "a.example]\nfs: [/"},
]
credentials = [
  {handle = "aws_secret_access_key", audience = {scheme = "https", host = "api.example"}, injection = {type = "header", name = "authorization", prefix = "Bearer "}},
  {handle = "second", audience = {scheme = "https", host = "api.example"}, injection = {type = "query_param", name = "key"}},
  {handle = "third", audience = {scheme = "https", host = "api.example"}, injection = {type = "header", name = "a, env: HOME"}},
]`))
	if err != nil {
		t.Fatal(err)
	}
	const want = `http:  # as its manifest asks; keep only what you trust it with
        hosts: ["api.example", "*.files.example"]
        secrets:  # put each in its file
          - {host: "api.example", header: "authorization", prefix: "Bearer ", file: notes-1.secret}
          - {host: "api.example", query: "key", prefix: "", file: notes-2.secret}`
	if got := suggestedHTTP(manifest, "notes"); got != want {
		t.Errorf("got\n%s", got)
	}
}
