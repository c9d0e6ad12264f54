package rule

import (
	"net/netip"
	"net/url"
)

// IsLoopback reports whether a host, with or without a port, is this machine. It
// looks up no name, so of names only localhost counts.
func IsLoopback(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// IsSecureURL reports whether nobody on the network can read or change what u serves.
func IsSecureURL(u *url.URL) bool {
	return u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && IsLoopback(u.Host)
}
