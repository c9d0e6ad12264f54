package config

import (
	"errors"
	"os"
	"regexp"
	"strings"

	"github.com/wasmtool/wasmtool/internal/yamlnode"
)

// IsDatabaseURL reports whether a catalog's source is a database, not a file.
func IsDatabaseURL(source string) bool {
	return strings.HasPrefix(source, "postgres://") || strings.HasPrefix(source, "postgresql://")
}

// checkSource refuses what was meant for a database but would be opened as a
// file, whose name, with the password in it, the error would then repeat.
func checkSource(source string) error {
	if !IsDatabaseURL(source) && mayHoldPassword(source) {
		return errors.New("it is neither a file nor a URL that begins with postgres:// or postgresql://")
	}
	return nil
}

// mayHoldPassword is true of what resembles a connection string and is no file.
func mayHoldPassword(s string) bool {
	_, err := os.Stat(s)
	return err != nil && regexp.MustCompile(`(?i)postgres[\w+]*:|..://|..:.*@|password\s*=`).MatchString(s)
}

func catalogSource(v yamlnode.Node) (string, error) {
	source, err := yamlnode.Scalar(func(s string) (string, error) { return s, checkSource(s) })(v)
	if err != nil || IsDatabaseURL(source) {
		return source, err
	}
	return hostPath(v)
}

func (c *Config) catalogFile() string {
	if IsDatabaseURL(c.Catalog) {
		return ""
	}
	return c.Catalog
}
