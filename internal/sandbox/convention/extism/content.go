package extism

import "github.com/wasmtool/wasmtool/internal/jsonscan"

// readBlocks returns content as MCP clients take it, or nil if it is empty, and
// the text of its text blocks.
func readBlocks(content []byte) (cleaned []byte, texts []string) {
	cleaned = append(make([]byte, 0, len(content)), '[')
	for block := range jsonscan.Elements(content) {
		kind, _ := jsonscan.String(jsonscan.Field(block, "type"))
		if kind == "resource" && !jsonscan.IsObject(jsonscan.Field(block, "resource")) {
			kind, block = fromFlatResource(block)
		}
		cleaned = append(comma(cleaned), '{')
		for key, value := range jsonscan.Members(block) {
			if string(value) != "null" {
				cleaned = append(append(jsonscan.AppendString(comma(cleaned), string(key)), ':'), value...)
			}
		}
		if kind == "text" {
			raw := jsonscan.Field(block, "text")
			if raw == nil || string(raw) == "null" { // optional in mcp.run's types
				cleaned = append(cleaned, `,"text":""`...)
			}
			text, _ := jsonscan.String(raw)
			texts = append(texts, text)
		}
		cleaned = append(cleaned, '}')
	}
	if len(cleaned) == 1 {
		return nil, nil
	}
	return append(cleaned, ']'), texts
}

// fromFlatResource rewrites a resource of mcp.run's types, which have "text" or
// "data" in the block itself and no place for the URI that MCP requires.
func fromFlatResource(flat []byte) (kind string, block []byte) {
	data, isData := jsonscan.String(jsonscan.Field(flat, "data"))
	if !isData {
		text, _ := jsonscan.String(jsonscan.Field(flat, "text"))
		return "text", append(jsonscan.AppendString([]byte(`{"type":"text","text":`), text), '}')
	}
	block = jsonscan.AppendString([]byte(`{"type":"resource","resource":{"uri":"plugin:result","blob":`), data)
	if mimeType, isSet := jsonscan.String(jsonscan.Field(flat, "mimeType")); isSet {
		block = jsonscan.AppendString(append(block, `,"mimeType":`...), mimeType)
	}
	return "resource", append(block, "}}"...)
}
