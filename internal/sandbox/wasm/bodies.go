package wasm

// WithoutBodies returns the binary of a [Program] with each function's body
// replaced by one that traps. An engine that has the machine code in its cache
// needs all else of the module, and is spared decoding and validating the bodies.
// The result shares no memory with binary, which must come from [Module.Rewrite].
func WithoutBodies(binary []byte) []byte {
	w, r := writer{data: []byte(header)}, reader{data: binary, pos: len(header)}
	for r.left() > 0 {
		id, content := r.byte(), r.sized()
		if id != sectionCode {
			w.raw(id)
			w.sized(content.data)
			continue
		}
		trap := []byte{0 /* locals */, opUnreachable, opEnd}
		w.section(id, int(content.u32()), func(w *writer, _ int) { w.sized(trap) })
	}
	return w.data
}
