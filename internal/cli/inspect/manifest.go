package inspect

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmtool/wasmtool/internal/ironclaw"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// Only words of these forms go from a manifest into a config. A host must be a name
// under a top-level domain: an address or a bare name could be on the user's own network.
var (
	publicHost = regexp.MustCompile(`^(\*\.)?([a-z0-9-]+\.)+[a-z]{2,63}$`)
	plainWord  = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	prefixWord = regexp.MustCompile(`^[A-Za-z0-9_=-]{0,64} ?$`)
)

// manifestOf returns the IronClaw manifest that a module carries, or nil.
func manifestOf(module *wasm.Interface) *ironclaw.Manifest {
	world, err := wit.DecodeWorld(module.World)
	if err != nil {
		return nil
	}
	manifest, _ := ironclaw.ParseSection(world.Manifest) // the load reports a bad one
	return manifest
}

// suggestedHTTP writes the grant that a manifest asks for, or "" if it names no host. A secret
// comes from a file that the user has yet to make. Were the manifest to pick the name of a
// variable, it could pick one that holds another service's key.
func suggestedHTTP(manifest *ironclaw.Manifest, toolName string) string {
	var hosts, handles, secrets []string
	addHost := func(scheme, host string) bool {
		usable := scheme == "https" && publicHost.MatchString(host)
		if usable {
			hosts = appendOnce(hosts, strconv.Quote(host))
		}
		return usable
	}
	for _, tool := range manifest.Tools {
		for _, credential := range tool.Credentials {
			how := credential.Injection
			place := map[string]string{"header": "header", "query_param": "query"}[how.Type]
			if !addHost(credential.Audience.Scheme, credential.Audience.Host) || place == "" || !plainWord.MatchString(how.Name) || !prefixWord.MatchString(how.Prefix) {
				continue
			}
			handles = appendOnce(handles, credential.Handle)
			secrets = appendOnce(secrets, fmt.Sprintf("{host: %q, %s: %q, prefix: %q, file: %s-%d.secret}",
				credential.Audience.Host, place, how.Name, how.Prefix, toolName, 1+slices.Index(handles, credential.Handle)))
		}
		for _, target := range tool.NetworkTargets {
			addHost(target.Scheme, target.Host)
		}
	}
	if hosts == nil {
		return ""
	}
	const indent = "\n        "
	grant := "http:  # as its manifest asks; keep only what you trust it with" + indent + "hosts: [" + strings.Join(hosts, ", ") + "]"
	if secrets != nil {
		grant += indent + "secrets:  # put each in its file" + indent + "  - " + strings.Join(secrets, indent+"  - ")
	}
	return grant
}

func appendOnce(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
