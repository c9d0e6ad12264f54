package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/wasmtool/wasmtool/capability/httpgrant"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
)

// oauthSecret is the key oauth of a secret, with its files and variables not yet read.
type oauthSecret struct {
	httpgrant.OAuth
	clientSecret, refreshToken secret // of each, only env or file is set
}

func readOAuth(v yamlnode.Node) (*oauthSecret, error) {
	if v.Kind != yaml.MappingNode {
		return nil, v.Errorf("expected a mapping such as {tokenUrl: https://login.example.com/token, clientId: tools, clientSecret: {env: CLIENT_SECRET}}")
	}
	o := &oauthSecret{}
	o.Params = map[string]string{}
	err := yamlnode.Fields{
		"tokenUrl":     yamlnode.Into(&o.TokenURL, word),
		"clientId":     yamlnode.Into(&o.ClientID, word),
		"clientSecret": yamlnode.Into(&o.clientSecret, readSource),
		"refreshToken": yamlnode.Into(&o.refreshToken, readSource),
		"scopes":       yamlnode.Into(&o.Scopes, yamlnode.ListOf("[read, write]", word)),
		"params": func(v yamlnode.Node) error {
			return v.Entries(func(key, value yamlnode.Node) (err error) {
				o.Params[key.Value], err = yamlnode.Text(value)
				return err
			})
		},
	}.Read(v)
	switch {
	case err != nil:
		return nil, err
	case o.clientSecret.reader() == nil && o.refreshToken.reader() == nil:
		return nil, v.Errorf("it needs clientSecret, refreshToken or both, each like {env: NAME} or {file: PATH}")
	}
	if err := o.Check(); err != nil {
		return nil, v.Errorf("%v", err)
	}
	return o, nil
}

func readSource(v yamlnode.Node) (s secret, err error) {
	if v.Kind != yaml.MappingNode { // not shown, since it may be the secret itself
		return s, v.Errorf("expected {env: NAME} or {file: PATH}; a config holds no secret itself")
	}
	if err := (yamlnode.Fields{"env": yamlnode.Into(&s.env, word), "file": yamlnode.Into(&s.file, hostPath)}).Read(v); err != nil {
		return s, err
	}
	return s, s.checkSource(v)
}

func (o *oauthSecret) open() (_ *httpgrant.OAuth, err error) {
	opened := o.OAuth
	if opened.ClientSecret, opened.RefreshToken = o.clientSecret.reader(), o.refreshToken.reader(); opened.RefreshToken != nil {
		opened.StateDir, err = tokenDir()
	}
	return &opened, err
}

// sources lists the secrets with each of OAuth's as one more, so that all their files
// and variables are protected alike.
func (g *httpGrant) sources() []secret {
	all := slices.Clone(g.secrets)
	for _, s := range g.secrets {
		if s.oauth != nil {
			for _, part := range []secret{s.oauth.clientSecret, s.oauth.refreshToken} {
				part.Host = s.Host
				all = append(all, part)
			}
		}
	}
	return all
}

func tokenDir() (string, error) {
	dir, err := stateDir()
	if err != nil {
		return "", errors.New("there is no home folder to keep refresh tokens in; set $" + EnvState + " to a folder")
	}
	return filepath.Join(dir, "oauth"), nil
}

// tokenFiles lists the folder of refresh tokens. Once it exists it is protected even
// if this config does not use it, since it holds the tokens of other runs.
func (c *Config) tokenFiles() []hostFile {
	dir, err := tokenDir()
	if err != nil {
		return nil
	}
	_, err = os.Lstat(dir)
	if err != nil && !slices.ContainsFunc(c.secrets(), func(s secret) bool { return s.oauth != nil && s.oauth.refreshToken.reader() != nil }) {
		return nil
	}
	return []hostFile{{what: "the saved OAuth tokens", path: dir, private: true}}
}
