package config

import "reflect"

// Differences names the keys of a tool's entry that are not as in old. It gives no
// values, which may be private.
func (s *Setup) Differences(old *Setup, tool string) (keys []string) {
	now, before := s.Options.Tools[tool], old.Options.Tools[tool]
	for _, row := range []struct {
		key         string
		now, before any
	}{
		{"type", now.Type, before.Type},
		{"description", now.Description, before.Description},
		{"sha256", now.SHA256, before.SHA256},
		{"source", s.tools[tool].Source, old.tools[tool].Source},
		{"signer", s.tools[tool].Signer, old.tools[tool].Signer},
		{"locked manifest", now.Manifest, before.Manifest},
		{"costUsd", now.CostUSD, before.CostUSD},
		{"limits", now.Limits, before.Limits},
		{"stateful", now.Stateful, before.Stateful},
		{"args", now.Args, before.Args},
		{"config", now.Config, before.Config},
		{"operations", now.Operations, before.Operations},
		{"grants.catalog", []any{now.Grants.Catalog, now.Grants.CatalogPerTenant}, []any{before.Grants.Catalog, before.Grants.CatalogPerTenant}},
		{"grants.fs", now.Grants.Files, before.Grants.Files},
		{"grants.tmp", now.Grants.Tmp, before.Grants.Tmp},
		{"grants.env", now.Grants.Env, before.Grants.Env},
		{"grants.tools", now.Grants.Tools, before.Grants.Tools},
		{"grants.http", s.tools[tool].http, old.tools[tool].http},
		{"grants.kv", s.tools[tool].kv, old.tools[tool].kv},
	} {
		if !reflect.DeepEqual(row.now, row.before) {
			keys = append(keys, row.key)
		}
	}
	return keys
}

// HTTPFiles lists the files of a tool's secrets and certificates.
func (s *Setup) HTTPFiles(tool string) (paths []string) {
	for _, file := range s.tools[tool].http.files(tool) {
		if file.path != "" {
			paths = append(paths, file.path)
		}
	}
	return paths
}
