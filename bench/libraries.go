package main

import (
	"bytes"
	"fmt"

	"github.com/wasmtool/wasmtool/bench/guest/libraries/sample"
	"github.com/wasmtool/wasmtool/registry"
)

// libraryRows runs real libraries in one guest, isolated and on plain wazero. The
// guest warms them at start-up, so neither side builds their caches in a call.
func libraryRows(s *suite) {
	guest := s.goGuest("libraries")
	ours, plain := s.sandbox(guest, registry.Options{}), s.plain(guest)
	var all [2][]figure
	for _, job := range []struct{ operation, title, input string }{
		{"maps", "`encoding/json` into maps and back", sample.Records()},
		{"markdown", "Markdown to HTML, with goldmark", sample.Markdown()},
		{"html", "HTML to Markdown", sample.HTML()},
		{"reply", "An API's reply into structs", sample.Reply()},
	} {
		// The guest as it was compiled says what the rewritten one must answer.
		response := must(plain.Call(background, job.operation, job.input))
		want := string(bytes.TrimSuffix(bytes.TrimPrefix(response, []byte(`{"output":`)), []byte("}")))
		f := race(ours.call(job.operation, job.input, want), plain.call(job.operation, job.input, want))
		s.add(row{work: fmt.Sprintf("%s, %d KB", job.title, len(job.input)/1000), beside: plainWazero, ours: f[0], peer: f[1]})
		all[0], all[1] = append(all[0], f[0]), append(all[1], f[1])
	}
	s.add(row{work: "The geometric mean of the four", beside: plainWazero, ours: meanOf(all[0]), peer: meanOf(all[1])})
}
