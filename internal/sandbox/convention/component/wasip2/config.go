package wasip2

import (
	"maps"
	"slices"

	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// addConfig offers the tool's config, and under it the granted environment variables.
func addConfig(all map[string]Interface) {
	all["wasi:config/store"] = Define(wit.Scope{}.With("", "variant error { upstream(string), io(string) }"), Calls{
		"get(key: string) -> result<option<string>, error>":       getSetting,
		"get-all() -> result<list<tuple<string, string>>, error>": getSettings,
	})
}

func (h *Host) setting(key string) (value string, found bool) {
	if value, found = h.Settings.Config[key]; !found {
		value, found = h.Settings.Env[key]
	}
	return unicode(value), found
}

func getSetting(h *Host, args []wit.Value) (wit.Value, error) {
	if value, found := h.setting(args[0].(string)); found {
		return success(wit.Some(value)), nil
	}
	return success(none), nil
}

func getSettings(h *Host, _ []wit.Value) (wit.Value, error) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(h.Settings.Config)), maps.Keys(h.Settings.Env))
	slices.Sort(keys)
	var pairs []wit.Value
	for _, key := range slices.Compact(keys) {
		value, _ := h.setting(key)
		pairs = append(pairs, []wit.Value{unicode(key), value})
	}
	return success(pairs), nil
}
