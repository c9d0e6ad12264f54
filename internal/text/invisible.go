package text

import (
	"fmt"
	"unicode"
	"unicode/utf16"
)

// VisibleJSON escapes the characters that a program or a model reads and a person does
// not see. The document must be compact, or indented with spaces, so that they can only
// be inside strings. The result means the same.
func VisibleJSON(document string) (escaped []byte) {
	for _, r := range document {
		if r == '\n' || unicode.IsPrint(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			escaped = append(escaped, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}
