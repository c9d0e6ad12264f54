package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// Error is a failed renewal. Reason holds no secret, no path and none of the
// provider's own words, so a tool may see it.
type Error struct {
	Reason string
	// Network is set in place of Reason if no usable answer came. It may quote the answer.
	Network error
	// Cause is a fault of the token's file, for the operator.
	Cause error
}

func (e *Error) Error() string {
	if e.Network != nil {
		return "the provider gave no usable answer"
	}
	return e.Reason
}

// provider makes the requests for tokens.
type provider struct {
	Options
	now func() time.Time
	// config serves both grants, since it lets grant_type be replaced. It is kept because
	// it learns whether the provider wants the client's secret in a header or in the form.
	config  clientcredentials.Config
	unsaved map[string]record // by path: what could not be written, and is newer than the file
}

func newProvider(opts Options, now func() time.Time) *provider {
	return &provider{Options: opts, now: now, unsaved: map[string]record{},
		config: clientcredentials.Config{TokenURL: opts.TokenURL, ClientID: opts.ClientID, Scopes: opts.Scopes}}
}

// renew returns a new token, or a fresh one that another has saved, unless that is the rejected one.
func (p *provider) renew(ctx context.Context, rejected string) (token, error) {
	first := p.RefreshToken()
	if first == "" {
		access, _, err := p.fetch(ctx, "")
		return access, err
	}
	// A new login gives another first token, and so starts a file of its own.
	file, err := lockFile(ctx, p.Dir, digest(p.TokenURL, p.ClientID, first))
	if err != nil {
		return token{}, err
	}
	defer file.unlock()
	saved, isNewer := p.unsaved[file.path]
	if !isNewer {
		if saved, err = file.read(first); err != nil {
			return token{}, err
		}
	}
	p.Reveal(slices.Concat(saved.Replaced, []string{p.ClientSecret(), first, saved.RefreshToken, saved.Access.Value})...)
	// Writing first shows that the next refresh token can be kept, before this one is spent.
	if err := file.write(saved); err != nil {
		return token{}, err
	}
	delete(p.unsaved, file.path)
	terms := digest(append([]string{p.form("").Encode()}, p.Scopes...)...)
	if saved.Terms == terms && saved.Access.fresh(p.now()) && saved.Access.Value != rejected {
		return saved.Access, nil
	}
	rotating.RLock()
	defer rotating.RUnlock()
	saved.Replaced = []string{saved.RefreshToken, saved.Access.Value}
	if saved.Access, saved.RefreshToken, err = p.fetch(ctx, saved.RefreshToken); err != nil {
		return token{}, err
	}
	saved.Terms = terms
	if err := file.write(saved); err != nil {
		p.unsaved[file.path] = saved
		return token{}, err
	}
	return saved.Access, nil
}

func (p *provider) form(refreshToken string) url.Values {
	form := url.Values{}
	for name, value := range p.Params {
		form.Set(name, value)
	}
	if refreshToken != "" {
		form.Set("grant_type", "refresh_token")
		form.Set("refresh_token", refreshToken)
	}
	return form
}

// fetch asks for an access token, and returns it with the refresh token to use next.
func (p *provider) fetch(ctx context.Context, refreshToken string) (access token, next string, err error) {
	p.config.EndpointParams = p.form(refreshToken)
	if p.config.ClientSecret = p.ClientSecret(); p.config.ClientSecret == "" {
		p.config.AuthStyle = oauth2.AuthStyleInParams // a public client only names itself
	}
	// A redirect could take the form, with its secrets, to another server.
	client := &http.Client{Transport: p.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	began := p.now()
	got, err := p.config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if err != nil {
		return token{}, "", explain(err, refreshToken != "")
	}
	p.Reveal(p.config.ClientSecret, got.RefreshToken, got.AccessToken)
	if access.Value = got.AccessToken; !got.Expiry.IsZero() {
		life := time.Until(got.Expiry)
		access.Expiry = began.Add(life)
		access.RenewAt = access.Expiry.Add(-min(maxLead, life/2))
	}
	return access, got.RefreshToken, nil
}

// errorCodes are those of RFC 6749 and RFC 8707. Any other text may echo a secret.
var errorCodes = strings.Fields(`invalid_request invalid_client invalid_grant unauthorized_client unsupported_grant_type
	invalid_scope invalid_target access_denied server_error temporarily_unavailable`)

func explain(err error, refreshing bool) *Error {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		if _, ok := errors.AsType[*url.Error](err); ok {
			return &Error{Network: err}
		}
		return &Error{Reason: "its answer holds no access token; is that the provider's token endpoint?"}
	}
	status := refusal.Response.StatusCode
	reason := fmt.Sprintf("it answered %d", status)
	if slices.Contains(errorCodes, refusal.ErrorCode) {
		reason += " " + refusal.ErrorCode
	}
	switch {
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		reason += "; try again later"
	case refreshing:
		reason += "; log in again for a new refreshToken, or check tokenUrl, clientId and clientSecret in the config"
	default:
		reason += "; check tokenUrl, clientId, clientSecret and scopes in the config"
	}
	return &Error{Reason: reason}
}
