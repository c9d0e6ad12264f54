package component

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/text"
)

// docs holds the WIT comments of a package-docs section.
type docs struct {
	// interfaces is keyed by short name. What the worlds declare directly is under "".
	interfaces map[string]scopeDocs
	// types holds those of every interface, since one may use another's.
	types map[string]typeDocs
}

// scopeDocs is a package, a world or an interface, as the section has it.
type scopeDocs struct {
	Worlds           map[string]scopeDocs `json:"worlds"`
	Interfaces       map[string]scopeDocs `json:"interfaces"`
	InterfaceExports map[string]scopeDocs `json:"interface_exports"`
	Funcs            map[string]comment   `json:"funcs"`
	FuncExports      map[string]comment   `json:"func_exports"`
	Types            map[string]typeDocs  `json:"types"`
}

type typeDocs struct {
	Docs  comment            `json:"docs"`
	Items map[string]comment `json:"items"`
}

// maxCommentBytes bounds the work on a comment, which each use of its type repeats.
const maxCommentBytes = 8 << 10

type comment string

// UnmarshalJSON takes a string, or an object with that under "docs", as a function has
// since the section's second version.
func (c *comment) UnmarshalJSON(data []byte) error {
	if jsonscan.IsObject(data) {
		data = jsonscan.Field(data, "docs")
	}
	whole, _ := jsonscan.String(data)
	*c = comment(text.Clip(strings.TrimSpace(whole), maxCommentBytes))
	return nil
}

// readDocs takes what it can. Comments are no reason to refuse a component.
func readDocs(section []byte) docs {
	var root scopeDocs
	if len(section) <= convention.MaxManifestBytes {
		_ = json.Unmarshal(section, &root)
	}
	d := docs{interfaces: map[string]scopeDocs{}, types: map[string]typeDocs{}}
	direct := scopeDocs{Funcs: map[string]comment{}, Types: map[string]typeDocs{}}
	for _, name := range slices.Sorted(maps.Keys(root.Worlds)) {
		world := root.Worlds[name]
		// An export is listed apart only if an import has the same name.
		maps.Copy(direct.Funcs, world.Funcs)
		maps.Copy(direct.Funcs, world.FuncExports)
		maps.Copy(direct.Types, world.Types)
		maps.Copy(d.interfaces, world.Interfaces)
		maps.Copy(d.interfaces, world.InterfaceExports)
	}
	maps.Copy(d.interfaces, root.Interfaces)
	d.interfaces[""] = direct
	for _, name := range slices.Sorted(maps.Keys(d.interfaces)) {
		maps.Copy(d.types, d.interfaces[name].Types)
	}
	return d
}

func (d docs) ofFunction(export *wit.Export, maxBytes int) string {
	return text.Clip(string(d.interfaces[shortName(export.Interface)].Funcs[export.Name]), maxBytes)
}

// ofTypes serves canon.SchemaOptions for an export's types.
func (d docs) ofTypes(export *wit.Export) func(typeName, field string) string {
	own := d.interfaces[shortName(export.Interface)].Types
	return func(typeName, field string) string {
		found, ok := own[typeName]
		if !ok {
			found = d.types[typeName]
		}
		if field != "" {
			return string(found.Items[field])
		}
		return string(found.Docs)
	}
}
