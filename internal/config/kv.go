package config

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"go.yaml.in/yaml/v3"

	"github.com/wasmtool/wasmtool/capability/kv"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
)

// EnvState is the variable that names the folder of the key-value store.
const EnvState = "WASMTOOL_STATE"

func kvGrant(v yamlnode.Node) (*kv.Options, error) {
	var opts kv.Options
	if v.Kind == yaml.MappingNode {
		return &opts, yamlnode.Fields{
			"quota": yamlnode.Into(&opts.Quota, yamlnode.Scalar(parseSize)),
			"per":   yamlnode.Into((*string)(&opts.Per), oneOf(string(kv.PerCaller), string(kv.PerTenant))),
		}.Read(v)
	}
	granted, err := yamlnode.Bool(v)
	if err != nil {
		return nil, v.Expected("true, false or {quota: 16MiB}")
	}
	if !granted {
		return nil, nil
	}
	return &opts, nil
}

func allowKV(t *Tool, detail string) error {
	if detail != "" {
		return errors.New("kv takes no value; set its quota in the config, and its folder with $" + EnvState)
	}
	t.kv = &kv.Options{}
	return nil
}

// StorePath is where the key-value store lies, unless the config has a state key.
func StorePath() (string, error) {
	dir, err := stateDir()
	if err != nil {
		return "", errors.New("there is no home folder to keep the key-value store in; set $" + EnvState + " to a folder")
	}
	return filepath.Join(dir, "kv.db"), nil
}

func stateDir() (string, error) {
	if dir := os.Getenv(EnvState); dir != "" {
		return expandHome(dir), nil
	}
	switch runtime.GOOS {
	case "windows":
		local, err := os.UserCacheDir() // %LocalAppData%, where "wasmtool" is the cache
		return filepath.Join(local, "wasmtool-state"), err
	case "darwin":
		support, err := os.UserConfigDir()
		return filepath.Join(support, "wasmtool"), err
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "wasmtool"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "wasmtool"), err
}
