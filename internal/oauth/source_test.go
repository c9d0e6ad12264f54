package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/internal/testing/oauthtest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

// fixture makes sources that share a provider, a folder and a clock, as processes would.
type fixture struct {
	*oauthtest.Provider
	t       *testing.T
	dir     string
	skipped atomic.Int64
}

func newFixture(t *testing.T) *fixture {
	return &fixture{Provider: oauthtest.Start(t), t: t, dir: filepath.Join(t.TempDir(), "oauth")}
}

func (f *fixture) skip(d time.Duration) { f.skipped.Add(int64(d)) }

func (f *fixture) source(refreshToken string, scopes ...string) *Source {
	s := New(Options{
		TokenURL: f.URL + "/token", ClientID: oauthtest.ClientID, Scopes: scopes, Dir: f.dir, Transport: &http.Transport{DisableKeepAlives: true},
		ClientSecret: func() string { return oauthtest.ClientSecret }, RefreshToken: func() string { return refreshToken }, Reveal: func(...string) {},
	})
	s.now = func() time.Time { return time.Now().Add(time.Duration(f.skipped.Load())) }
	f.t.Cleanup(s.Wait)
	return s
}

func (f *fixture) file() string {
	return filepath.Join(f.dir, digest(f.URL+"/token", oauthtest.ClientID, oauthtest.FirstToken)+".json")
}

func (f *fixture) want(s *Source, number int) {
	f.t.Helper()
	if got, err := s.Token(testenv.Context(f.t)); got != fmt.Sprint("access-sesame-", number) {
		f.t.Errorf("got %q, %v; want token %d", got, err, number)
	}
}

func (f *fixture) wantError(s *Source, part string) {
	f.t.Helper()
	if _, err := s.Token(testenv.Context(f.t)); err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "sesame") {
		f.t.Errorf("got %v; want %q, and no secret", err, part)
	}
}

func TestATokenIsRenewedAheadOfItsExpiry(t *testing.T) {
	for _, first := range []string{"", oauthtest.FirstToken} {
		f := newFixture(t)
		s := f.source(first)
		f.want(s, 1)
		f.skip(58 * time.Minute)
		f.want(s, 1)
		f.skip(70 * time.Second)
		_, _ = s.Token(t.Context()) // on a slow machine, the old one
		s.Wait()
		if issued, _ := f.Issued(); issued != 2 {
			t.Errorf("%d tokens were issued", issued)
		}
		f.want(s, 2)
	}
}

func TestProcessesShareOneRenewal(t *testing.T) {
	f := newFixture(t)
	sources := []*Source{f.source(oauthtest.FirstToken), f.source(oauthtest.FirstToken), f.source(oauthtest.FirstToken)}
	for round := 1; round <= 5; round++ {
		var all sync.WaitGroup
		for n := range 24 {
			all.Go(func() {
				sources[n%3].Reject(fmt.Sprint("access-sesame-", round-1))
				f.want(sources[n%3], round)
			})
		}
		all.Wait()
	}
	f.want(f.source(oauthtest.FirstToken, "other-scope"), 6)
	if info, err := os.Stat(f.file()); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
}

func TestARotatedTokenIsKeptThoughTheCallGivesUp(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	gaveUp := make(chan struct{})
	f.Intercept(func(http.ResponseWriter) bool { cancel(); <-gaveUp; return false })
	s := f.source(oauthtest.FirstToken)
	if _, err := s.Token(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	close(gaveUp)
	s.Wait()
	f.skip(2 * time.Hour)
	f.want(f.source(oauthtest.FirstToken), 2)
}

func TestAProviderThatIsDownIsSparedAndRecovers(t *testing.T) {
	f := newFixture(t)
	s, now := f.source(oauthtest.FirstToken), time.Now()
	s.now = func() time.Time { return now.Add(time.Duration(f.skipped.Load())) }
	f.want(s, 1)
	var asked atomic.Int32
	f.Intercept(func(w http.ResponseWriter) bool {
		asked.Add(1)
		http.Error(w, oauthtest.ClientSecret, http.StatusServiceUnavailable)
		return true
	})
	f.skip(59*time.Minute + 30*time.Second)
	f.want(s, 1)
	s.Wait()
	f.skip(time.Minute)
	for range 10 {
		f.wantError(s, "503; try again later")
	}
	if asked.Load() != 2 {
		t.Errorf("the provider was asked %d times", asked.Load())
	}
	f.Intercept(nil)
	f.skip(retryDelay)
	f.want(s, 2)
	f.wantError(f.source("refresh-sesame-stale"), "400 invalid_grant; log in again")
}

func TestARefreshTokenIsSpentOnlyIfTheNextCanBeKept(t *testing.T) {
	f := newFixture(t)
	s := f.source(oauthtest.FirstToken)
	f.want(s, 1)
	setMode := func(mode os.FileMode) {
		f.skip(2 * time.Hour)
		if err := os.Chmod(f.file(), mode); err != nil {
			t.Error(err)
		}
	}
	setMode(0o400)
	f.wantError(s, "cannot be saved")
	if issued, _ := f.Issued(); issued != 1 {
		t.Errorf("%d tokens were issued", issued)
	}

	// If the write fails only afterwards, the token waits in memory.
	setMode(0o600)
	f.Intercept(func(http.ResponseWriter) bool { setMode(0o400); return false })
	f.wantError(s, "cannot be saved")
	f.Intercept(nil)
	setMode(0o600)
	f.want(s, 3)
}

func TestTheFormatOfATokensFile(t *testing.T) {
	if got := digest("https://a.example/token", "tools", "first"); got != "f734cadf91cf68a71cc1ce1a9ba5f871" {
		t.Errorf("saved tokens would no longer be found: %s", got)
	}
	for content, fault := range map[string]string{
		`{"version":1,"refreshToken":"refresh-sesame-0","access":{"value":"old","renewAt":"2020-01-01T00:00:00Z","expiry":"2020-01-01T00:01:00Z"},"terms":"0"}`: "",
		`{"version":2,"refreshToken":["sesame"]}`: "a later release",
		`{"version":1,"refreshToken":"sesame`:     "is damaged",
	} {
		f := newFixture(t)
		path := filepath.Join(f.dir, digest(f.URL+"/token", oauthtest.ClientID, "long-spent")+".json")
		if err := errors.Join(os.Mkdir(f.dir, 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
		if fault == "" {
			f.want(f.source("long-spent"), 1)
			continue
		}
		f.wantError(f.source("long-spent"), fault)
		if kept, _ := os.ReadFile(path); string(kept) != content {
			t.Errorf("the file was changed to %s", kept)
		}
	}
}
