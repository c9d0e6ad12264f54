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

func TestARoleAndAGrantMayNameTheCatalogOfAFile(t *testing.T) {
	s := newSite(t)
	s.write("a.wasm", s.edition("1"))
	s.write("patterns.json", `{"version":1,"patterns":{}}`)
	const source = "catalog: patterns.json\ntools: {a: {module: a.wasm, grants: {tools: [catalog]}}}\n"
	s.open(source + "roles: {reader: {tools: [catalog]}}\n")
	s.write("config.yaml", source)
	s.reload(true)
	s.expect("catalog.list_services", `"count":0`)
}
