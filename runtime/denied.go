package runtime

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// notGranted says what a guest asked for, and which grant would allow it.
func notGranted(function string, request []byte) error {
	asked, remedy := function, "the embedding program must grant a function of that name"
	switch group, _, _ := strings.Cut(function, "."); group {
	case "catalog":
		remedy = "wire a catalog and grant it with --allow catalog, or grants.catalog in the config"
	case "kv":
		remedy = "grant storage with --allow kv, or grants.kv in the config"
	case "tools":
		remedy = "name what it may call with --allow tools=TOOL.OPERATION, or grants.tools in the config"
	case "http":
		remedy = "grant a host with --allow http=HOST, or grants.http in the config"
		if origin := originOf(request); origin != "" {
			asked += " for " + origin
			remedy = strings.Replace(remedy, "HOST", strings.TrimPrefix(origin, "https://"), 1)
		}
	}
	return abi.Errorf(abi.Denied, "the tool called %s, which it was not granted; %s", asked, remedy)
}

const maxOriginBytes = len("https://") + 253 + len(":65535")

// plainOrigin is safe to paste into a shell, and holds no wildcard.
var plainOrigin = regexp.MustCompile(`^https?://[a-z0-9.-]+(:[0-9]{1,5})?$`)

// originOf returns the scheme, host and port of an unchecked request, or "".
func originOf(request []byte) string {
	if jsonscan.Check(request, jsonscan.Limits{Depth: 8}) != nil || !jsonscan.IsObject(request) {
		return ""
	}
	address, _ := jsonscan.String(jsonscan.Field(request, "url"))
	if parsed, err := url.Parse(address); err == nil {
		if origin := strings.ToLower(parsed.Scheme + "://" + parsed.Host); len(origin) <= maxOriginBytes && plainOrigin.MatchString(origin) {
			return origin
		}
	}
	return ""
}
