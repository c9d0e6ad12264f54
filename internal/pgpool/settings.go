package pgpool

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// clientSettings are the parameters of a URL that the driver does not know. It
// would send them to the server, which refuses those meant for the client. Each
// method takes out the ones that it deals with.
type clientSettings map[string]string

func (s clientSettings) take(name string) string {
	defer delete(s, name)
	return s[name]
}

func badSetting(name, remedy string) error {
	return &failure{"the " + name + " in the URL " + remedy, true}
}

// applyLibpq gives effect to the parameters that psql knows. One that asks for a
// protection which the driver lacks is refused, never ignored.
func (s clientSettings) applyLibpq(config *pgconn.Config) error {
	if mode := s.take("gssencmode"); !slices.Contains([]string{"", "disable", "prefer"}, mode) {
		return badSetting("gssencmode", "must be disable or prefer; GSSAPI encryption is not supported, so encrypt with sslmode")
	}
	for _, name := range []string{"sslcrl", "sslcrldir", "requirepeer"} {
		if s.take(name) != "" {
			return badSetting(name, "asks for a check that is not supported; remove it, or connect through a proxy that makes the check")
		}
	}
	for _, name := range strings.Fields("gsslib gssdelegation sslcompression sslkeylogfile load_balance_hosts tcp_user_timeout") {
		delete(s, name) // these change no answer, and protect nothing
	}
	fallback := s.take("fallback_application_name")
	s["application_name"] = cmp.Or(s["application_name"], fallback, "wasmtool")
	return cmp.Or(s.applyKeepalives(config), s.applyTLSVersions(config), s.applyHostAddresses(config))
}

func (s clientSettings) applyKeepalives(config *pgconn.Config) error {
	numbers := map[string]int{"keepalives": 1}
	for _, name := range []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"} {
		if value := s.take(name); value != "" {
			n, err := strconv.ParseInt(value, 10, 32)
			if err != nil {
				return badSetting(name, "is not a whole number")
			}
			numbers[name] = int(n)
		}
	}
	dialer := &net.Dialer{Timeout: config.ConnectTimeout, KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable:   numbers["keepalives"] != 0,
		Idle:     time.Duration(numbers["keepalives_idle"]) * time.Second,
		Interval: time.Duration(numbers["keepalives_interval"]) * time.Second,
		Count:    numbers["keepalives_count"],
	}}
	config.DialFunc = dialer.DialContext
	return nil
}

var tlsVersions = map[string]uint16{
	"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
}

func (s clientSettings) applyTLSVersions(config *pgconn.Config) error {
	var versions [2]uint16
	for i, name := range []string{"ssl_min_protocol_version", "ssl_max_protocol_version"} {
		var ok bool
		if versions[i], ok = tlsVersions[strings.ToLower(s.take(name))]; !ok {
			return badSetting(name, "is not valid; write TLSv1.2 or TLSv1.3")
		}
	}
	for _, host := range append([]*pgconn.FallbackConfig{{TLSConfig: config.TLSConfig}}, config.Fallbacks...) {
		if host.TLSConfig != nil {
			host.TLSConfig.MinVersion, host.TLSConfig.MaxVersion = versions[0], versions[1]
		}
	}
	return nil
}

// applyHostAddresses connects to each host at its hostaddr. The name still counts for TLS.
func (s clientSettings) applyHostAddresses(config *pgconn.Config) error {
	value := s.take("hostaddr")
	if value == "" {
		return nil
	}
	hosts, addresses := []string{config.Host}, strings.Split(value, ",")
	for _, fallback := range config.Fallbacks {
		hosts = append(hosts, fallback.Host)
	}
	hosts = slices.Compact(hosts) // a host is listed with TLS and without
	network, _ := pgconn.NetworkAddress(config.Host, config.Port)
	if network != "tcp" || len(hosts) != len(addresses) || slices.ContainsFunc(addresses, func(a string) bool { return net.ParseIP(a) == nil }) {
		return badSetting("hostaddr", "is not valid; name each host, and give one IP address for each")
	}
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) {
		return []string{addresses[slices.Index(hosts, host)]}, nil
	}
	return nil
}
