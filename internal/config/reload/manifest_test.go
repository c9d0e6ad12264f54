package reload

import (
	"testing"

	"github.com/wasmtool/wasmtool/internal/testing/componentgen"
)

func TestTheFilesThatAManifestNamesAreReloaded(t *testing.T) {
	s := newSite(t)
	s.write("a.wasm", string(componentgen.IronClawEcho("{}")))
	s.write("get.json", `{"type":"object","required":["title"]}`)
	s.write("manifest.toml", `runtime = {module = "a.wasm"}`+"\n"+`tools = [{id = "a.get", input_schema_ref = "get.json"}]`)
	s.open("tools:\n  a: {module: manifest.toml}\n")
	s.expect("a.get", "invalid_input")
	if _, watched := s.host.current.versions()[s.path("a.wasm")]; !watched {
		t.Error("the component is not watched")
	}
	s.write("get.json", `{"type":"object"}`)
	s.reload(true)
	s.expect("a.get", "capability_id")
}
