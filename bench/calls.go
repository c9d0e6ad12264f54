package main

import (
	"fmt"
	"strings"

	logic "github.com/wasmtool/wasmtool/bench/guest/work"
	"github.com/wasmtool/wasmtool/registry"
)

const (
	message = `{"text":"connection refused by db-01","count":3,"tags":["orders","spike"]}`
	echoed  = `{"echo":` + message + `}`
	// A map's keys come out sorted.
	echoedMap = `{"echo":{"count":3,"tags":["orders","spike"],"text":"connection refused by db-01"}}`

	plainWazero  = "Plain wazero: no limits, no isolation"
	extismFresh  = "Extism, a fresh instance"
	extismReused = "Extism, one instance reused"
)

// echoRows gives every contender the same guest code: encoding/json, into a map
// and out again. The SDK's own decoder is compared only with that.
func echoRows(s *suite) {
	tool, peer := s.goGuest("tool"), s.plugin(s.goGuest("plugin"))
	ours := s.sandbox(tool, registry.Options{})
	f := race(
		ours.call("echo_map", message, echoedMap),
		s.plain(tool).call("echo_map", message, echoedMap),
		peer.fresh("echo_map", message, echoedMap),
		peer.reused("echo_map", message, echoedMap),
		s.batch(tool, "echo_map", message, echoedMap),
		s.sandbox(tool, registry.Options{PortableReset: true}).call("echo_map", message, echoedMap),
		s.sandbox(tool, registry.Options{Engine: wasmtimeEngine()}).call("echo_map", message, echoedMap),
		ours.call("echo", message, echoed),
		ours.call("echo_json", message, echoed),
	)
	isolated, plain, fresh, reused, batch, portable, second := f[0], f[1], f[2], f[3], f[4].per(batchLines), f[5], f[6]
	s.add(row{"JSON echo, Go guest", plainWazero, isolated, plain, "JSON echo, Go guest"})
	s.add(row{"The same", extismFresh, isolated, fresh, "JSON echo, Go guest"})
	s.add(row{"The same", extismReused, isolated, reused, "JSON echo, Go guest"})
	s.add(row{work: "Through `wasmtool call --batch`", beside: extismFresh, ours: batch, peer: fresh})
	s.add(row{work: "The same", beside: extismReused, ours: batch, peer: reused})
	s.add(row{work: "With the portable reset", beside: extismFresh, ours: portable, peer: fresh})
	s.add(row{work: "On wasmtime", beside: extismFresh, ours: second, peer: fresh})
	s.add(row{work: "Into a struct, with the Go SDK's decoder", beside: "With `encoding/json`", ours: f[7], peer: f[8]})

	tiny := s.plugin("guest/tiny/plugin.wasm")
	f = race(
		s.sandbox("guest/tiny/tool.wasm", registry.Options{}).call("echo", message, message),
		tiny.fresh("echo", message, message),
		tiny.reused("echo", message, message),
	)
	s.add(row{"Echo, tiny guest", extismFresh, f[0], f[1], "Echo, tiny guest"})
	s.add(row{work: "The same", beside: extismReused, ours: f[0], peer: f[2]})
}

func answerOf(compute func() uint32) string { return fmt.Sprintf(`{"n":%d}`, compute()>>1) }

func computeRows(s *suite) {
	tool, peer := s.goGuest("tool"), s.plugin(s.goGuest("plugin"))
	ours, second := s.sandbox(tool, registry.Options{}), s.sandbox(tool, registry.Options{Engine: wasmtimeEngine()})
	plain := s.plain(tool)
	var all [5][]figure
	for _, job := range []struct {
		operation, title string
		compute          func() uint32
	}{
		{"sort", "Sorting 50,000 numbers", logic.Sort},
		{"hash", "SHA-256 of 1 MiB", logic.Hash},
		{"match", "A regular expression over 50 KB", logic.Match},
	} {
		want := answerOf(job.compute)
		f := race(
			ours.call(job.operation, "{}", want),
			second.call(job.operation, "{}", want),
			peer.reused(job.operation, "", want),
			plain.call(job.operation, "{}", want),
			expect(want, func() ([]byte, error) { return []byte(answerOf(job.compute)), nil }),
		)
		addCompute(s, job.title, "", f)
		for n := range all {
			all[n] = append(all[n], f[n])
		}
	}
	addCompute(s, "The geometric mean of the three", "Compute", []figure{meanOf(all[0]), meanOf(all[1]), meanOf(all[2]), meanOf(all[3]), meanOf(all[4])})
}

func addCompute(s *suite, title, chart string, f []figure) {
	ours, second, peer, plain, native := f[0], f[1], f[2], f[3], f[4]
	s.add(row{title, extismReused, ours, peer, chart})
	s.add(row{"The same", plainWazero, ours, plain, chart})
	s.add(row{"The same", "Native Go", ours, native, chart})
	s.add(row{work: "On wasmtime", beside: extismReused, ours: second, peer: peer})
}

func largeRows(s *suite) {
	ours, peer := s.sandbox(s.goGuest("tool"), registry.Options{}), s.plugin(s.goGuest("plugin"))
	want := answerOf(logic.Grow)
	f := race(ours.call("grow", "{}", want), peer.fresh("grow", "", want))
	s.add(row{"Growing by 32 MiB in each call", extismFresh, f[0], f[1], "Growing by 32 MiB"})

	input := `{"text":"` + strings.Repeat("sixteen letters ", 1<<16) + `","count":1,"tags":["large"]}`
	want = `{"echo":` + input + `}`
	f = race(ours.call("echo_json", input, want), peer.fresh("echo", input, want))
	s.add(row{"1 MiB in and out", extismFresh, f[0], f[1], "1 MiB in and out"})
}
