// Package toolname gives operations the names by which models know them:
// <tool>_<operation>, within ^[a-zA-Z][a-zA-Z0-9_]{0,62}$.
//
// A module chooses its operations' names, and the host chooses the tools'. So
// whether an operation gets its plain name depends on the names of the other
// tools, but never on what their modules declare, or on whether they load.
package toolname

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

const (
	// MaxLength is the longest name that every API takes, and the default limit.
	MaxLength = 63
	// MinLength is the lowest limit, which leaves 11 characters before a hash.
	MinLength = 32
	// hashDigits is enough that no module can search for a name with another's hash.
	hashDigits = 20
)

// Limit is the length of the longest name. Zero means MaxLength, and any other
// value out of range means the nearer of MinLength and MaxLength.
type Limit int

func (l Limit) length() int { return min(max(cmp.Or(int(l), MaxLength), MinLength), MaxLength) }

// readable returns as much of a name as fits before a hash.
func (l Limit) readable(name string) string {
	return name[:min(len(name), l.length()-len("_")-hashDigits)]
}

// builtIn holds the names that no configured tool can have, whatever it is called.
var builtIn = map[string]string{
	"native_echo":              "tool.native.echo",
	"native_identity":          "tool.native.identity",
	"catalog_pattern_search":   "tool.catalog.pattern_search",
	"catalog_pattern_match":    "tool.catalog.pattern_match",
	"catalog_list_services":    "tool.catalog.list_services",
	"catalog_pattern_history":  "tool.catalog.pattern_history",
	"catalog_describe_service": "tool.catalog.describe_service",
}

// Assign maps each of uses to its outside name. Tools lists every tool of the
// registry, also those that are broken or not loaded. Uses must hold either all
// the operations of a tool or none; apart from that, neither its content nor its
// order changes any name.
func Assign(tools, uses []string, limit Limit) map[string]string {
	tools = slices.Clone(tools)
	spellings := map[[2]string][]string{} // by tool and plain name
	for _, one := range uses {
		tool, operation := Split(one)
		if !slices.Contains(tools, tool) {
			tools = append(tools, tool)
		}
		key := [2]string{tool, prefix(tool) + clean(operation)}
		if !slices.Contains(spellings[key], one) {
			spellings[key] = append(spellings[key], one)
		}
	}
	names := make(map[string]string, len(uses))
	for key, rivals := range spellings {
		tool, plain := key[0], key[1]
		free := len(plain) <= limit.length() && !looksHashed(plain) && builtIn[plain] == "" && owns(tool, plain, tools)
		for _, one := range rivals {
			_, operation := Split(one)
			if builtIn[plain] == one || free && (len(rivals) == 1 || clean(operation) == operation) {
				names[one] = plain
			} else {
				names[one] = hashed(limit.readable(plain), one)
			}
		}
	}
	return names
}

// CouldName reports whether some operation of the tool could have this name.
func CouldName(tool, name string, limit Limit) bool {
	return strings.HasPrefix(name, limit.readable(prefix(tool)))
}

// Split returns the two names in a uses.
func Split(uses string) (tool, operation string) {
	tool, operation, _ = strings.Cut(strings.TrimPrefix(uses, "tool."), ".")
	return tool, operation
}

// owns reports whether a plain name is the tool's: no other tool's prefix
// matches more of it, or as much without the tool being spelt as its prefix is.
func owns(tool, plain string, tools []string) bool {
	own := prefix(tool)
	for _, other := range tools {
		theirs := prefix(other)
		if other == tool || len(theirs) < len(own) || !strings.HasPrefix(plain, theirs) {
			continue
		}
		if len(theirs) > len(own) || own != tool+"_" {
			return false
		}
	}
	return true
}

func prefix(tool string) string {
	name := clean(tool)
	if name == "" || !isLetter(rune(name[0])) {
		name = "t_" + name
	}
	return name + "_"
}

func clean(name string) string {
	return strings.Map(func(r rune) rune {
		if isLetter(r) || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

func hashed(start, uses string) string {
	sum := sha256.Sum256([]byte(uses))
	return start + "_" + hex.EncodeToString(sum[:])[:hashDigits]
}

// looksHashed keeps plain names and hashed ones apart.
func looksHashed(name string) bool {
	suffix := name[strings.LastIndexByte(name, '_')+1:]
	return len(suffix) == hashDigits && strings.Trim(suffix, "0123456789abcdef") == ""
}
