package config

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
)

// word parses text that is not blank.
func word(v yamlnode.Node) (string, error) {
	s, err := yamlnode.Text(v)
	if err == nil && strings.TrimSpace(s) == "" {
		err = v.Errorf("it is empty; give it a value, or remove it")
	}
	return s, err
}

// hostPath parses a path, which starts from the config's directory if it is relative.
func hostPath(v yamlnode.Node) (string, error) {
	path, err := word(v)
	if err != nil {
		return "", err
	}
	if strings.ContainsFunc(path, unicode.IsControl) { // as "C:\temp\new" has, once YAML has read it
		return "", v.Errorf("the path holds a control character; put a path with backslashes in single quotes")
	}
	if path = expandHome(path); filepath.IsAbs(path) {
		return path, nil
	}
	return filepath.Join(v.Dir, path), nil
}

func oneOf(known ...string) func(yamlnode.Node) (string, error) {
	return yamlnode.Scalar(func(s string) (string, error) { return s, checkChoice(s, known) })
}

func checkChoice(s string, known []string) error {
	if slices.Contains(known, s) {
		return nil
	}
	return fmt.Errorf("%s is unknown%s", yamlnode.Quote(s), yamlnode.Choices(s, known))
}

// Zero is refused in every limit: a reader would take it for "none" or for
// "unlimited", and the runtime for "the default".
func notPositive(s string) error {
	return fmt.Errorf("%s is not above 0; leave the setting out to get the default", yamlnode.Quote(s))
}

func parseDuration(s string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.Join(strings.Fields(s), ""))
	switch {
	case err != nil:
		return 0, fmt.Errorf("%s is not a duration; write a number with a unit, such as 500ms, 2s or 1m30s", yamlnode.Quote(s))
	case d <= 0:
		return 0, notPositive(s)
	}
	return d, nil
}

func parseSize(s string) (int64, error) {
	n, err := text.ParseSize(s)
	switch {
	case err != nil:
		return 0, fmt.Errorf("%s is not a size; write a number with a unit, such as 512KiB, 64MiB or 2GiB", yamlnode.Quote(s))
	case n <= 0:
		return 0, notPositive(s)
	}
	return n, nil
}

// parseCount reads 500000000, 500_000_000 and 5e8.
func parseCount[T int | int64](s string) (T, error) {
	digits := strings.ReplaceAll(s, "_", "")
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		if f, floatErr := strconv.ParseFloat(digits, 64); floatErr == nil && f == math.Trunc(f) && math.Abs(f) < math.MaxInt64 {
			n, err = int64(f), nil
		}
	}
	switch {
	case err != nil || int64(T(n)) != n:
		return 0, fmt.Errorf("%s is not a whole number within range; write digits, such as 1000", yamlnode.Quote(s))
	case n <= 0:
		return 0, notPositive(s)
	}
	return T(n), nil
}

func parsePrice(s string) (float64, error) {
	price, err := strconv.ParseFloat(s, 64)
	if err != nil || price < 0 || math.IsNaN(price) || math.IsInf(price, 0) {
		return 0, fmt.Errorf("%s is not a price; write dollars as a plain number, such as 0.002", yamlnode.Quote(s))
	}
	return price, nil
}

func parseDigest(s string) (string, error) {
	digest := strings.TrimPrefix(strings.ToLower(s), "sha256:")
	if len(digest) != 64 || strings.Trim(digest, "0123456789abcdef") != "" {
		return "", fmt.Errorf("%s is not a SHA-256 digest; write the 64 hexadecimal digits that sha256sum prints", yamlnode.Quote(s))
	}
	return digest, nil
}

// expandHome does for ~/ what a shell does not do in a file or after an = sign.
func expandHome(path string) string {
	if len(path) < 2 || path[0] != '~' || !os.IsPathSeparator(path[1]) {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path
	}
	return filepath.Join(home, path[2:])
}
