package schema

import (
	"math/rand/v2"
	"strings"
)

var Decoded = decoded

// GenerateTool returns a random schema that is about objects, as a tool's is,
// and a source of objects to try on it.
func GenerateTool(seed uint64) (raw string, nextObject func() string) {
	g := generator{rand.New(rand.NewPCG(seed, 3)), seed%4 == 0}
	child := func() string { return g.schema(2, `"#"`, `"#/definitions/d"`) }
	var part func(depth int, refs ...string) string
	part = func(depth int, refs ...string) string {
		same := func() string { return part(depth-1, refs...) }
		members := []string{`"properties":` + g.object(someNames, child)}
		sometimes := func(key string, value func() string) {
			if g.IntN(4) == 0 {
				members = append(members, `"`+key+`":`+value())
			}
		}
		sometimes("required", func() string { return "[" + g.pick(someNames...) + "]" })
		sometimes("additionalProperties", func() string { return g.pick("false", child()) })
		sometimes("patternProperties", func() string { return g.object(somePatterns, child) })
		if refs != nil {
			sometimes("$ref", func() string { return g.pick(refs...) })
		}
		if depth > 0 {
			for _, key := range []string{"allOf", "anyOf", "oneOf"} {
				sometimes(key, func() string { return g.array(1, same) })
			}
			sometimes("if", func() string { return same() + `,"then":` + same() + g.pick("", `,"else":`+same()) })
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	start := `{"definitions":{"d":` + g.schema(2) + `,"part":` + part(1) + `},`
	if g.draft7 {
		start += `"$schema":"http://json-schema.org/draft-07/schema#",`
	}
	return start + part(g.IntN(3), `"#/definitions/part"`)[1:], func() string { return g.object(someNames, func() string { return g.value(2) }) }
}
