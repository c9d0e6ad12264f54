package reload

import "testing"

func TestAToolThatIsNotOfferedKeepsItsLastGoodModule(t *testing.T) {
	s := newSite(t)
	s.write("a.wasm", s.edition("1"))
	s.write("b.wasm", s.edition("1"))
	s.open("offer: [a]\ntools:\n  a: {module: a.wasm, grants: {tools: [b]}}\n  b: {module: b.wasm}\n")
	s.write("b.wasm", "broken")
	s.reload(false, "invalid_module")
}
