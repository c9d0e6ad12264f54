package httpgrant

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestARenewedSecretIsSentAndTheOldOneStaysRedacted(t *testing.T) {
	const first, second = "first-mock-token", "other-mock-token"
	sent := make(chan string, 1)
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		sent <- r.Header.Get("X-Key")
		fmt.Fprint(w, first, " ", r.Header.Get("X-Key"))
	})
	path := filepath.Join(t.TempDir(), "token")
	save := func(content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		// As on a file system whose clock is coarse, only the content tells the tokens apart.
		if err := os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)); err != nil {
			t.Fatal(err)
		}
	}
	save(first)
	ownCalls := 0
	g := newGrant(t, Options{Hosts: []string{server.URL}, Secrets: []Secret{
		{Host: server.URL, Header: "X-Key", Value: FromFile(path)},
		{Host: server.URL, Header: "X-Own", Value: func() (string, error) { ownCalls++; return "from-a-vault", nil }},
	}})
	for _, step := range [][2]string{{first, first}, {second, second}, {second + "\n", second}, {"", second}, {"two\nlines of text", second}} {
		save(step[0])
		res, err := get(g, server.URL)
		if err != nil {
			t.Fatal(err)
		}
		if got := <-sent; got != step[1] || strings.Contains(res.Body, "mock-token") {
			t.Errorf("with %q in the file, %q was sent and the tool saw %q", step[0], got, res.Body)
		}
	}
	if ownCalls != 1 {
		t.Errorf("an embedder's function was called %d times", ownCalls)
	}
}
