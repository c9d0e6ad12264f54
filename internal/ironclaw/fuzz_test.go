package ironclaw

import (
	"slices"
	"testing"
)

func FuzzSection(f *testing.F) {
	manifest := "runtime = {module = 'a.wasm'}\n[[tools]]\nid = 'a.b'\ninput_schema_ref = 'b.json'\n[[tools.credentials]]\nhandle = 'c'"
	f.Add(appendSized(appendSized([]byte{sectionVersion}, []byte(manifest)), []byte("{}")))
	f.Fuzz(func(t *testing.T, section []byte) {
		m, err := ParseSection(section)
		if err == nil && slices.ContainsFunc(m.Tools, func(tool Tool) bool { return tool.SchemaFile == "" && tool.Schema != nil }) {
			t.Errorf("a tool has a schema without a file: %+v", m)
		}
	})
}
