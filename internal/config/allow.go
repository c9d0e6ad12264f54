package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
	"github.com/wasmtool/wasmtool/registry"
)

// allowers gives, for each kind of --allow, the function that adds it to a
// tool's grants. The detail is what follows the kind: "=" and more, or nothing.
var allowers = map[string]func(t *Tool, detail string) error{
	"catalog": allowCatalog,
	"fs":      allowFiles,
	"http":    allowHTTP,
	"kv":      allowKV,
	"tmp":     allowTmp,
	"tools":   allowTools,
	"env":     allowVariable,
}

// allow adds one [NAME:]GRANT to the tools that it is for. Its errors never
// repeat the whole flag, which may hold a secret.
func allow(tools map[string]Tool, flag string) error {
	head, _, _ := strings.Cut(flag, "=")
	names, kind := slices.Sorted(maps.Keys(tools)), head
	if len(names) == 0 {
		return errors.New("it applies to tools added by --module, and there is none; a tool in the config gets its grants there")
	}
	if name, rest, named := strings.Cut(head, ":"); named {
		if !slices.Contains(names, name) {
			return fmt.Errorf("no --module is named %s%s", yamlnode.Quote(name), yamlnode.Choices(name, names))
		}
		names, kind = []string{name}, rest
	}
	add := allowers[kind]
	if add == nil {
		return fmt.Errorf("there is no grant %s%s", yamlnode.Quote(kind), yamlnode.Choices(kind, slices.Sorted(maps.Keys(allowers))))
	}
	for _, name := range names {
		tool := tools[name]
		if err := add(&tool, flag[len(head):]); err != nil {
			return err
		}
		tools[name] = tool
	}
	return nil
}

func allowCatalog(t *Tool, detail string) error {
	if detail != "" {
		return errors.New("catalog takes no value; name the file with --catalog, and narrow the grant in the config")
	}
	t.Grants.Catalog = &catalog.Scope{}
	return nil
}

func allowTmp(t *Tool, detail string) error {
	if detail != "" {
		return errors.New("tmp takes no value; limits.memory and limits.fileWrite bound its size")
	}
	t.Grants.Tmp = true
	return nil
}

func allowTools(t *Tool, detail string) error {
	names := strings.TrimPrefix(detail, "=")
	if names == "" {
		return errors.New("tools needs a tool or an operation; write it like tools=catalog or tools=notes.get")
	}
	t.Grants.Tools = append(t.Grants.Tools, strings.Split(names, ",")...)
	return nil
}

// allowFiles reads PATH:GUESTPATH[:rw] from the right, since PATH may hold
// colons, as a Windows drive does.
func allowFiles(t *Tool, detail string) error {
	whole := strings.TrimPrefix(detail, "=")
	paths, write := strings.CutSuffix(whole, ":rw")
	if !write {
		paths = strings.TrimSuffix(paths, ":ro")
	}
	colon := strings.LastIndexByte(paths, ':')
	if colon <= 0 || colon < len(filepath.VolumeName(paths)) || !strings.HasPrefix(paths[colon+1:], "/") {
		return fmt.Errorf("fs=%s is not PATH:GUESTPATH[:rw], where GUESTPATH begins with /; write it like fs=data:/data", yamlnode.Quote(whole))
	}
	t.Grants.Files = append(t.Grants.Files, registry.Mount{Path: expandHome(paths[:colon]), As: paths[colon+1:], Write: write})
	return nil
}

func allowVariable(t *Tool, detail string) error {
	name, content, given := strings.Cut(strings.TrimPrefix(detail, "="), "=")
	if name == "" {
		return errors.New("env needs a variable; write env=NAME=VALUE, or env=NAME to pass on your own")
	}
	if !given {
		if content, given = os.LookupEnv(name); !given {
			return fmt.Errorf("the variable %s is not set; export it, or write env=NAME=VALUE", yamlnode.Quote(name))
		}
	}
	if t.Grants.Env == nil {
		t.Grants.Env = map[string]string{}
	}
	t.Grants.Env[name] = content
	return nil
}
