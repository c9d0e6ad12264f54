package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/wasmtool/wasmtool/adapter/mcpserver"
)

const (
	// balancerDelay is the default time for a load balancer to see that we are leaving.
	balancerDelay = 5 * time.Second
	// hangUp is the least wait: connections without a call need a moment to close too.
	hangUp = 100 * time.Millisecond
	// windUp is for the calls that are cut off to be audited.
	windUp = 2 * time.Second
)

// httpFlags holds the flags of the HTTP server.
type httpFlags struct {
	address, tokenFile       string
	hosts, origins           []string
	drainDelay, drainTimeout time.Duration
}

func addHTTPFlags(cmd *cobra.Command, f *httpFlags) {
	flags := cmd.Flags()
	flags.StringVar(&f.address, "http", "", "serve HTTP on `ADDR`: a port on loopback, or HOST:PORT")
	flags.StringVar(&f.tokenFile, "token-file", "", "require the bearer token in `FILE` (default $"+envToken+")")
	flags.StringArrayVar(&f.hosts, "allow-host", nil, "answer to this `NAME` in the Host header (repeatable)")
	flags.StringArrayVar(&f.origins, "allow-origin", nil, "let web pages from this `ORIGIN` call (repeatable)")
	flags.DurationVar(&f.drainDelay, "drain-delay", 0, "on SIGTERM, fail /readyz but take requests for this `DURATION`\n(default 5s, and 0s on loopback)")
	flags.DurationVar(&f.drainTimeout, "drain-timeout", 20*time.Second, "then wait for calls in flight for this `DURATION`")
	for _, name := range []string{"http", "allow-host", "allow-origin", "drain-delay", "drain-timeout"} {
		completeFlag(cmd, name, cobra.NoFileCompletions)
	}
}

// endpoint is an HTTP server that is allowed to start.
type endpoint struct {
	address, tokenFile       string
	loopback                 bool
	access                   mcpserver.Access
	drainDelay, drainTimeout time.Duration
}

// endpoint checks the flags. It returns nil if HTTP was not asked for.
func (f *httpFlags) endpoint(cmd *cobra.Command) (*endpoint, error) {
	given := cmd.Flags().Changed
	if !given("http") {
		for _, name := range []string{"token-file", "allow-host", "allow-origin", "drain-delay", "drain-timeout"} {
			if given(name) {
				return nil, usageError(cmd, "", "--%s needs --http", name)
			}
		}
		return nil, nil
	}
	address, loopback, err := parseListenAddress(f.address)
	if err != nil {
		return nil, err
	}
	e := &endpoint{address: address, loopback: loopback, tokenFile: f.tokenFile, drainDelay: f.drainDelay, drainTimeout: f.drainTimeout}
	if e.drainDelay < 0 || e.drainTimeout < 0 {
		return nil, errors.New("--drain-delay and --drain-timeout cannot be negative")
	}
	if !loopback && !given("drain-delay") {
		e.drainDelay = balancerDelay
	}
	e.access, err = f.access(given("token-file"))
	return e, err
}

// parseListenAddress looks up no name, so only localhost counts as loopback.
func parseListenAddress(typed string) (address string, loopback bool, err error) {
	host, port, err := net.SplitHostPort(typed)
	if err != nil {
		host, port = "", typed
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", false, fmt.Errorf("--http %q is not a port or HOST:PORT; write it like 8080 or 0.0.0.0:8080", typed)
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	ip, err := netip.ParseAddr(host)
	return net.JoinHostPort(host, port), err == nil && ip.IsLoopback(), nil
}

func (f *httpFlags) access(fromFile bool) (access mcpserver.Access, err error) {
	for _, host := range f.hosts {
		name := strings.TrimSuffix((&url.URL{Host: host}).Hostname(), ".")
		if name == "" || strings.ContainsAny(name, "/*, ") {
			return access, fmt.Errorf("--allow-host %q is not one name; write it like tools.example.com", host)
		}
		access.Hosts = append(access.Hosts, name)
	}
	for _, origin := range f.origins {
		u, err := url.Parse(origin)
		if err != nil || u.Scheme == "" || u.Host == "" || strings.Trim(u.Path, "/") != "" || strings.Contains(u.Host, "*") {
			return access, fmt.Errorf("--allow-origin %q is not one origin; write it like https://app.example.com", origin)
		}
		defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme] // which a browser leaves out
		access.Origins = append(access.Origins, u.Scheme+"://"+strings.TrimSuffix(u.Host, defaultPort))
	}
	access.Token, err = f.token(fromFile)
	return access, err
}

// serve runs until ctx ends, and then drains.
func (e *endpoint) serve(ctx context.Context, server *mcpserver.Server, hasLogin bool, log *slog.Logger) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", e.address)
	if err != nil {
		return fmt.Errorf("--http: %w", err)
	}
	open := &connections{unused: map[net.Conn]bool{}}
	web := &http.Server{
		Handler:           server.Handler(e.access),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       15 * time.Minute, // longer than a balancer's, so that it is the one to hang up
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ConnState:         open.track,
	}
	web.RegisterOnShutdown(open.closeUnused)
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	log.Info("serving", "url", "http://"+listener.Addr().String()+"/mcp", "token", e.access.Token != "" || hasLogin)
	select {
	case err := <-failed:
		log.Error("the server failed", "error", err)
		return exitFailed
	case <-ctx.Done():
	}

	server.Drain()
	log.Info("draining")
	time.Sleep(e.drainDelay)
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(e.drainTimeout, hangUp))
	defer cancel()
	if err := web.Shutdown(patience); err != nil {
		log.Error("calls were cut off; raise --drain-timeout to let them finish", "waited", e.drainTimeout)
		cutOff(web, &open.all)
		return exitFailed
	}
	return nil
}

// cutOff cancels the calls in flight, and waits a moment for their handlers.
func cutOff(web *http.Server, connections *sync.WaitGroup) {
	_ = web.Close() // the listener is closed already
	ended := make(chan struct{})
	go func() {
		connections.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(windUp):
	}
}
