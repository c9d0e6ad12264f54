package modelschema

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// Anthropic's API takes ^[a-zA-Z0-9_.-]{1,64}$ as the name of an argument. It
// does not look at the names inside one.
const maxArgumentName = 64

var refusedInName = regexp.MustCompile(`[^a-zA-Z0-9_.-]`)

// Aliases maps the names under which [Input] shows arguments to their real
// names, where the two differ. For most schemas it is nil.
type Aliases map[string]string

// AliasesOf returns the aliases of an input schema.
func AliasesOf(raw []byte) Aliases {
	var aliases Aliases
	for name, alias := range assignAliases(flatten(parse(raw)).names()) {
		if aliases == nil {
			aliases = Aliases{}
		}
		aliases[alias] = name
	}
	return aliases
}

// Restore gives arguments their real names. They must be a checked JSON object.
// An alias stays as it is if its real name is there too.
func (a Aliases) Restore(arguments []byte) []byte {
	if a == nil {
		return arguments
	}
	sent, aliased := map[string]bool{}, false
	for key := range jsonscan.Members(arguments) {
		_, isAlias := a[string(key)]
		sent[string(key)], aliased = true, aliased || isAlias
	}
	if !aliased {
		return arguments
	}
	out := []byte("{")
	for key, value := range jsonscan.Members(arguments) {
		name, isAlias := a[string(key)]
		if !isAlias || sent[name] {
			name = string(key)
		}
		out = append(append(jsonscan.AppendString(separate(out, len(out)-1), name), ':'), value...)
	}
	return append(out, '}')
}

// assignAliases returns an alias for each of the names that an API refuses, or nil if there is none.
func assignAliases(names []string) (aliases map[string]string) {
	taken := make(map[string]bool, len(names))
	for _, name := range names {
		taken[name] = true
	}
	clashes := 1 // one count for all names keeps the search for a free one linear
	for _, name := range names {
		if name != "" && len(name) <= maxArgumentName && !refusedInName.MatchString(name) {
			continue
		}
		stem := refusedInName.ReplaceAllString(name, "_")
		alias := stem[:min(len(stem), maxArgumentName)]
		for alias == "" || taken[alias] {
			clashes++
			suffix := "_" + strconv.Itoa(clashes)
			alias = stem[:min(len(stem), maxArgumentName-len(suffix))] + suffix
		}
		if aliases == nil {
			aliases = map[string]string{}
		}
		aliases[name], taken[alias] = alias, true
	}
	return aliases
}

// withRealName tells the model an argument's real name, which error messages and
// the tool's own texts use.
func withRealName(schema *object, name string) *object {
	if schema.get("$ref") != nil {
		schema = new(object).set("anyOf", []any{schema})
	}
	description := "Stands for " + strconv.Quote(name) + ". " + as[string](schema.get("description"))
	return schema.without("description").set("description", strings.TrimSpace(description))
}
