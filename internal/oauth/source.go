// Package oauth keeps an OAuth 2 access token fresh, by the client-credentials or
// the refresh-token grant.
//
// A [Source] renews only when it is asked for a token, and all who ask meanwhile
// share that renewal. It runs to its end even if they give up, because a provider
// that rotates refresh tokens has by then spent the old one. The new one goes to a
// file, which is locked for the whole renewal, so that processes take turns too.
package oauth

import (
	"context"
	"net/http"
	"sync"
	"time"
)

const (
	renewalTimeout = 30 * time.Second
	// maxLead is how long before its expiry a token is renewed. One that lives under
	// twice as long is renewed halfway.
	maxLead = time.Minute
	// patience is how long a renewal is waited for while the old token still works.
	patience = time.Second
	// retryDelay spares a failing provider a request for every call.
	retryDelay = time.Second
)

// Options say where and how tokens are fetched.
type Options struct {
	TokenURL, ClientID string
	Scopes             []string
	Params             map[string]string
	// ClientSecret and RefreshToken are asked at each renewal, and give "" for none.
	// Without a refresh token the grant is client credentials.
	ClientSecret, RefreshToken func() string
	// Dir keeps the refresh tokens that replace the first.
	Dir       string
	Transport http.RoundTripper
	// Reveal hears of each secret that a renewal has used or got, before any token is returned.
	Reveal func(secrets ...string)
}

// token is an access token. Without an Expiry it is used until it is rejected.
type token struct {
	Value   string    `json:"value"`
	RenewAt time.Time `json:"renewAt,omitzero"`
	Expiry  time.Time `json:"expiry,omitzero"`
}

func (t token) fresh(now time.Time) bool {
	return t.Value != "" && (t.Expiry.IsZero() || now.Before(t.RenewAt))
}

func (t token) works(now time.Time) bool {
	return t.fresh(now) || t.Value != "" && now.Before(t.Expiry)
}

// renewal is one attempt. Its other fields are set once done is closed.
type renewal struct {
	done  chan struct{}
	began time.Time
	ended time.Time
	token token
	err   error
}

// Source hands out the access tokens of one client. It is safe for concurrent use.
type Source struct {
	provider *provider // used by one renewal at a time
	now      func() time.Time

	mu       sync.Mutex
	current  token
	rejected string
	latest   *renewal
}

// New makes no request and touches no file.
func New(opts Options) *Source {
	// Without its monotonic reading, the time also counts a laptop's sleep.
	s := &Source{now: func() time.Time { return time.Now().Round(0) }}
	s.provider = newProvider(opts, func() time.Time { return s.now() })
	return s
}

// Token returns an access token. An error is the context's, or an [*Error].
func (s *Source) Token(ctx context.Context) (string, error) {
	old, r := s.renewIfDue()
	if r == nil {
		return old.Value, nil
	}
	var impatience <-chan time.Time
	if old.works(s.now()) {
		impatience = time.After(min(patience-s.now().Sub(r.began), old.Expiry.Sub(s.now())/2))
	}
	select {
	case <-r.done:
		if r.err != nil && old.works(s.now()) {
			return old.Value, nil
		}
		return r.token.Value, r.err
	case <-impatience:
		return old.Value, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// renewIfDue returns the current token, and the renewal to wait for unless it is fresh.
func (s *Source) renewIfDue() (token, *renewal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	if s.current.fresh(now) {
		return s.current, nil
	}
	if r := s.latest; r == nil || !r.ended.IsZero() && (r.err == nil || now.Sub(r.ended).Abs() >= retryDelay) {
		s.latest = &renewal{done: make(chan struct{}), began: now}
		go s.renew(s.latest, s.rejected)
	}
	return s.current, s.latest
}

func (s *Source) renew(r *renewal, rejected string) {
	ctx, cancel := context.WithTimeout(context.Background(), renewalTimeout)
	defer cancel()
	next, err := s.provider.renew(ctx, rejected)
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.ended, r.err = s.now(), err; err == nil {
		r.token, s.current = next, next
	}
	close(r.done)
}

// Reject notes that a server refused a token. If that has been replaced already,
// nothing follows, so many refusals of one token lead to one renewal.
func (s *Source) Reject(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current.Value == value {
		s.current, s.rejected = token{}, value
	}
}

// Wait returns once the renewal that is under way, if any, has saved what it got.
func (s *Source) Wait() {
	s.mu.Lock()
	r := s.latest
	s.mu.Unlock()
	if r != nil {
		<-r.done
	}
}
