package reload

import (
	"crypto/sha256"
	"fmt"
	"os"
	goruntime "runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

const (
	oneTool  = "tools:\n  a: {module: a.wasm}\n"
	withKept = oneTool + "  kept: {module: kept.wasm, stateful: true}\n"
)

func patterns(id string) string { return `[{"id":"` + id + `"}]` }

func TestChangesLeaveTheRestAlone(t *testing.T) {
	s := newSite(t)
	s.write("a.wasm", s.edition("1"))
	s.write("kept.wasm", s.edition("1"))
	s.write("patterns.json", patterns("first"))
	s.open("catalog: patterns.json\n" + withKept)
	s.expect("kept.get", `"calls":1`)

	s.write("a.wasm", s.edition("2"))
	s.reload(true)
	s.expect("a.get", "ed-2")
	s.expect("kept.get", `"calls":2`)

	s.write("config.yaml", "catalog: patterns.json\n"+withKept+"  b: {module: a.wasm}\n")
	s.reload(true)
	s.expect("b.get", "ed-2")
	s.expect("kept.get", `"calls":3`)
	if loads := s.catalogLoads.Load(); loads != 1 {
		t.Errorf("the catalog was read %d times", loads)
	}

	s.replace("patterns.json", patterns("second"))
	s.reload(true)
	s.expect("catalog.pattern_search", "second")
	s.replace("kept.wasm", s.edition("1"))
	s.reload(false)
	s.expect("kept.get", `"calls":4`)

	s.replace("kept.wasm", s.edition("2"))
	s.reload(true)
	s.expect("kept.get", `"calls":1,"edition":"ed-2"`)
	s.write("config.yaml", oneTool+"limits: {input: 1}\n")
	s.reload(true)
	s.expect("a.get", "too_large")
	s.expect("native.echo", "too_large")
	s.expect("kept.get", "unknown_tool")
}

func TestBrokenFilesKeepTheLastGoodOnes(t *testing.T) {
	s := newSite(t)
	good := "catalog: patterns.json\n" + oneTool
	s.write("a.wasm", s.edition("1"))
	s.write("patterns.json", patterns("first"))
	s.open(good)
	// No call has loaded the module yet, and what it would read now is broken.
	s.write("a.wasm", s.edition("2")[:100])
	s.reload(false, `tool "a": invalid_module`)
	s.check(os.Remove(s.path("a.wasm")))
	s.reload(false, "a.wasm cannot be read")
	s.expect("a.get", "ed-1")

	s.write("a.wasm", s.edition("2"))
	s.write("config.yaml", good[:len(good)-3])
	s.write("patterns.json", patterns("second")[:10])
	s.reload(true, "config.yaml", "patterns.json")
	s.expect("a.get", "ed-2")
	s.write("config.yaml", "")
	s.write("patterns.json", "")
	s.reload(false, "config.yaml: it is empty", "patterns.json: it is empty")
	s.expect("catalog.pattern_search", "first")

	s.write("patterns.json", patterns("second"))
	s.write("config.yaml", "catalog: patterns.json\ntools:\n  a: {module: typo.wasm}\n")
	s.reload(true, "typo.wasm cannot be read")
	s.expect("catalog.pattern_search", "second")
	s.expect("a.get", "ed-2")

	s.write("config.yaml", good+"  b: {module: later.wasm}\n")
	s.reload(true)
	s.expect("b.get", "invalid_module")
	s.write("later.wasm", s.edition("3"))
	s.reload(true)
	s.expect("b.get", "ed-3")
}

func TestLoadedModuleIsKeptOnlyCompressedAndStillServesAsTheFallback(t *testing.T) {
	const padding = "\x00\x80\x80\x40" // a custom section of 1 MiB
	s := newSite(t)
	s.write("a.wasm", s.edition("1")+padding+strings.Repeat("\x00", 1<<20))
	s.open(oneTool + "  hidden: {module: a.wasm, hidden: true}\n")
	s.expect("a.get", "ed-1")
	whole := weak.Make(&s.host.current.modules["a"].content.whole[0])
	s.host.CompressModules()
	s.eventually("the binary is collected", func() bool { goruntime.GC(); return whole.Value() == nil })

	// A new budget needs a new runtime, which has none of the compiled code.
	s.write("a.wasm", "broken")
	s.write("config.yaml", oneTool+"budget: {calls: 3}\n")
	s.reload(true, `tool "a": invalid_module`)
	s.expect("a.get", `"calls":1,"edition":"ed-1"`)
}

func TestGrantIsTakenAwayThoughTheModuleIsBroken(t *testing.T) {
	s := newSite(t)
	s.write("a.wasm", string(testenv.Module(t, "keeper")))
	s.write("b.wasm", s.edition("1"))
	s.open("tools:\n  a: {module: a.wasm, grants: {kv: true}}\n  b: {module: b.wasm}\n")
	s.write("b.wasm", s.edition("2"))
	s.reload(true)
	s.host.retiring.Wait() // which must leave the store open
	if got := s.answer("a.set", `{"key":"k","value":1}`); got != "{}" {
		t.Fatal(got)
	}
	s.write("a.wasm", "broken")
	s.write("config.yaml", oneTool)
	s.reload(true, "invalid_module")
	s.expect("a.set", "denied")
}

func TestConfigAppliesThoughAToolCannotStartUnderIt(t *testing.T) {
	s := newSite(t)
	s.write("a.wasm", s.edition("1"))
	s.open(oneTool)
	s.write("config.yaml", "tools:\n  a: {module: a.wasm, limits: {memory: 1KiB}}\n")
	s.reload(true)
	s.expect("a.get", "out_of_memory")
}

func TestPinAndModuleMayChangeInEitherOrder(t *testing.T) {
	s := newSite(t)
	pinned := func(n string) string {
		return fmt.Sprintf("tools:\n  a: {module: a.wasm, sha256: '%x'}\n", sha256.Sum256([]byte(s.edition(n))))
	}
	s.write("a.wasm", s.edition("1"))
	s.open(pinned("1"))
	s.write("a.wasm", s.edition("2"))
	s.reload(false, "not the pinned")
	s.expect("a.get", "ed-1")
	s.write("config.yaml", pinned("2"))
	s.reload(true)
	s.write("config.yaml", pinned("3"))
	s.reload(false, "not the pinned")
	s.expect("a.get", "ed-2")
	s.write("a.wasm", s.edition("3"))
	s.reload(true)
	s.expect("a.get", "ed-3")
}

func TestModuleMayNotMoveIntoAWritableFolder(t *testing.T) {
	s := newSite(t)
	s.check(os.Mkdir(s.path("data"), 0o700))
	s.write("a.wasm", s.edition("1"))
	s.open("tools:\n  a: {module: a.wasm, grants: {fs: [{path: data, as: /data, write: true}]}}\n")
	s.write("data/a.wasm", s.edition("2"))
	s.check(os.Remove(s.path("a.wasm")))
	s.check(os.Symlink("data/a.wasm", s.path("a.wasm")))
	s.reload(false, "the writable grant")
	s.expect("a.get", "ed-1")
}

func TestWatchSeesEveryKindOfChange(t *testing.T) {
	s := newSite(t)
	for _, n := range []string{"1", "2"} {
		s.check(os.Mkdir(s.path(n), 0o700))
		s.write(n+"/a.wasm", s.edition(n))
	}
	s.check(os.Symlink("1", s.path("live")))
	s.check(os.Symlink("live/a.wasm", s.path("a.wasm")))
	s.open(oneTool)
	log := s.watch()
	await := func(want string) {
		s.eventually(want+" is served", func() bool { return strings.Contains(s.answer("a.get", "{}"), want) })
	}
	// This is how Kubernetes updates a mounted ConfigMap.
	s.check(os.Symlink("2", s.path("next")))
	s.check(os.Rename(s.path("next"), s.path("live")))
	await("ed-2")
	s.write("a.wasm", s.edition("3"))
	await("ed-3")
	s.replace("a.wasm", s.edition("4"))
	await("ed-4")

	// The file that this config lacks is not among those that are watched.
	s.replace("config.yaml", "tools:\n  a: {module: later.wasm}\n")
	s.eventually("the refusal is logged", func() bool { return log.count("later.wasm cannot be read") == 1 })
	s.replace("later.wasm", s.edition("5"))
	await("ed-5")
	s.replace("later.wasm", s.edition("6"))
	await("ed-6")
}

func TestReloadsUnderLoadFailNoCallAndKeepNothing(t *testing.T) {
	s := newSite(t)
	config := "catalog: patterns.json\n" + oneTool
	s.write("a.wasm", s.edition("0"))
	s.write("patterns.json", patterns("p"))
	s.open(config)
	var stop atomic.Bool
	var callers sync.WaitGroup
	for uses, want := range map[string]string{"a.get": `"calls":1`, "catalog.pattern_search": `"total_matched":1`} {
		callers.Go(func() {
			for !stop.Load() {
				if got := s.answer(uses, "{}"); !strings.Contains(got, want) {
					t.Errorf("%s gives %s", uses, got)
					return
				}
			}
		})
	}
	var gone []func() bool
	for n := 1; n < 10; n++ {
		reg, index := weak.Make(s.host.current.registry), weak.Make(s.host.current.catalog.content.(*catalog.Index))
		module := weak.Make(&s.host.current.modules["a"].content.whole[0])
		gone = append(gone, func() bool { return reg.Value() == nil && index.Value() == nil && module.Value() == nil })
		s.replace("a.wasm", s.edition(fmt.Sprint(n)))
		s.replace("patterns.json", patterns(fmt.Sprint(n)))
		if n%3 == 0 {
			s.replace("config.yaml", config)
		}
		s.reload(true)
	}
	stop.Store(true)
	callers.Wait()
	s.host.retiring.Wait()
	for _, isGone := range gone {
		s.eventually("an old generation is collected", func() bool { goruntime.GC(); return isGone() })
	}
	if stats := s.served.Stats(); stats.IdleInstances > len(s.served.Tools()) {
		t.Errorf("old instances remain: %+v", stats)
	}
}
