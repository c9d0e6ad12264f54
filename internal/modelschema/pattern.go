package modelschema

import (
	"regexp"
	"regexp/syntax"
	"strings"
)

// portablePattern matches the regular expressions that JavaScript, Python and
// RE2 all compile. OpenAI refuses a request for a \p{L} or a lookahead.
var portablePattern = regexp.MustCompile(`^\^?(?:(?:` +
	`[^\\^$*+?()\[\]{}|]|\\[dDwWsSnrt\\^$.*+?()\[\]{}|/]|\)|` + // a character, or a group's end
	`\[\^?-?(?:[^\\\[\]-](?:-[^\\\[\]-])?|\\[dDwWsSnrt\\^$.*+?()\[\]{}|/-])+-?\]` + // a class
	`)(?:(?:[*+?]|\{(?:0|[1-9]\d*)(?:,(?:0|[1-9]\d*)?)?\})\??)?|\((?:\?:)?|[|^$])*$`)

// patternToken matches a class, an escape or a dot in a portable pattern.
var patternToken = regexp.MustCompile(`\[(?:\\.|[^\]])*\]|\\.|\.`)

// showsPattern reports whether a pattern is safe to show, and one that the host enforces.
func (r *reducer) showsPattern(pattern string) bool {
	if r.compiled.Skips(pattern) || strings.Contains(pattern, "[^]") || !portablePattern.MatchString(pattern) {
		return false
	}
	_, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil && (!r.output || !variesByEngine(pattern))
}

// variesByEngine reports whether a client's engine may refuse a character that
// the host's accepts. A dot excludes \r in JavaScript, \d and \w take in all of
// Unicode in Python, and no two agree on what a space is.
func variesByEngine(pattern string) bool {
	for _, token := range patternToken.FindAllString(pattern, -1) {
		varying := []string{`\s`, `\S`, `\D`, `\W`}
		if strings.HasPrefix(token, "[^") {
			varying = append(varying, `\d`, `\w`)
		}
		for _, escape := range varying {
			if token == "." || strings.Contains(token, escape) {
				return true
			}
		}
	}
	return false
}
