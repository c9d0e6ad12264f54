package wasm

import "bytes"

const (
	payloadSection = "wasmtool.payload"
	payloadVersion = 1
)

// Payload is the part of a module that is not compiled, such as the script for an
// interpreter. Modules that differ only in their payloads share their compiled code.
// In a module or a component it is the last section, a custom one.
type Payload struct {
	// Functions are the host functions that the guest calls by their position here,
	// so that using another one changes no code.
	Functions []string
	// Data is what the guest can read.
	Data []byte
}

// CutPayload splits a binary into its code, which is a module too, and its payload,
// which is empty if there is none. Both point into the binary. Faults in the code are
// left for [Parse] to report.
func CutPayload(binary []byte) (code []byte, payload Payload, err error) {
	start, r := findPayload(binary)
	if r == nil {
		return binary, payload, nil
	}
	defer catch(&err)
	if version := r.byte(); version != payloadVersion {
		r.fail("its payload has format %d, and this release reads format %d; upgrade wasmtool", version, payloadVersion)
	}
	for range r.count("host functions in its payload", maxImports) {
		payload.Functions = append(payload.Functions, r.name())
	}
	payload.Data = r.data[r.pos:]
	return binary[:start], payload, nil
}

// findPayload returns where the payload's section starts and a reader for its
// content, or else a nil reader.
func findPayload(binary []byte) (start int, content *reader) {
	if len(binary) < len(header) || !bytes.HasPrefix(binary, []byte(header[:4])) { // a component's sections are framed alike
		return 0, nil
	}
	var ignored error
	defer catch(&ignored)
	r := reader{data: binary, pos: len(header)}
	for r.left() > 0 {
		start = r.pos
		id, section := r.byte(), r.bytes(r.u32())
		if id == sectionCustom && r.left() == 0 {
			if last := (&reader{data: section, base: r.pos - len(section)}); last.name() == payloadSection {
				return start, last
			}
		}
	}
	return 0, nil
}

// AppendTo appends the payload to a module that has none.
func (p Payload) AppendTo(code []byte) []byte {
	var content writer
	content.name(payloadSection)
	content.raw(payloadVersion)
	content.length(len(p.Functions))
	for _, function := range p.Functions {
		content.name(function)
	}
	content.raw(p.Data...)
	w := writer{data: append(code, sectionCustom)}
	w.sized(content.data)
	return w.data
}
