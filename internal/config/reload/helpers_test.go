package reload

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is a folder of files with a host that serves them.
type site struct {
	t            *testing.T
	dir          string
	host         *Host
	catalogLoads atomic.Int64
	writes       int64

	inUse  sync.RWMutex // held for the length of a call
	served *registry.Registry
}

func newSite(t *testing.T) *site {
	t.Setenv("WASMTOOL_STATE", t.TempDir())
	return &site{t: t, dir: t.TempDir()}
}

func (s *site) source() Source {
	return Source{
		Flags: config.Flags{Config: s.path("config.yaml")},
		Wiring: config.Wiring{
			Engine: func(string) (registry.Engine, error) { return testenv.Engine(), nil },
			Catalog: func(ctx context.Context, path string) (catalog.Reader, error) {
				s.catalogLoads.Add(1)
				return catalog.Load(ctx, path)
			},
		},
		Adjust: func(setup *config.Setup) error {
			setup.Options.CacheDir = testenv.CacheDir(s.t)
			return nil
		},
	}
}

func (s *site) open(config string) {
	s.write("config.yaml", config)
	s.host = must(Open(s.t.Context(), s.source()))
	s.served = s.host.Registry()
	s.t.Cleanup(func() { s.check(s.host.Close()) })
}

func (s *site) swap(next *registry.Registry) <-chan struct{} {
	s.inUse.Lock()
	defer s.inUse.Unlock()
	s.served = next
	unused := make(chan struct{})
	close(unused)
	return unused
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

// write changes a file in place. Each version gets a time of its own, in the past.
func (s *site) write(name, content string) {
	s.writes++
	s.check(os.WriteFile(s.path(name), []byte(content), 0o600))
	s.check(os.Chtimes(s.path(name), time.Time{}, time.Unix(1e9+s.writes, 0)))
}

func (s *site) replace(name, content string) {
	s.write("new", content)
	s.check(os.Rename(s.path("new"), s.path(name)))
}

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) edition(n string) string {
	return string(bytes.ReplaceAll(testenv.Module(s.t, "edition"), []byte("ed-0"), []byte("ed-"+n)))
}

// reload is one step of Watch. It expects these problems, in order.
func (s *site) reload(wantApplied bool, wantProblems ...string) {
	s.t.Helper()
	applied, problems := s.host.reload(s.t.Context(), s.host.current.versions().restat(), s.swap)
	ok := applied == wantApplied && len(problems) == len(wantProblems)
	for i := 0; ok && i < len(problems); i++ {
		ok = strings.Contains(problems[i].Error(), wantProblems[i])
	}
	if !ok {
		s.t.Fatalf("applied: %v, problems: %v; want %v, %q", applied, problems, wantApplied, wantProblems)
	}
}

// answer returns a call's output, or its error.
func (s *site) answer(uses, with string) string {
	s.inUse.RLock()
	defer s.inUse.RUnlock()
	output, _, err := s.served.CallJSON(context.Background(), "tool."+uses, []byte(with))
	if err != nil {
		return err.Error()
	}
	return string(output)
}

func (s *site) expect(uses, want string) {
	s.t.Helper()
	if got := s.answer(uses, "{}"); !strings.Contains(got, want) {
		s.t.Fatalf("%s gives %s, want %s", uses, got, want)
	}
}

func (s *site) eventually(what string, holds func() bool) {
	s.t.Helper()
	for began := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > 5*time.Minute {
			s.t.Fatalf("never saw that %s", what)
		}
	}
}

type logbook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logbook) record(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintln(&l.text, err)
}

func (l *logbook) count(part string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Count(l.text.String(), part)
}

func (s *site) watch() *logbook {
	log := &logbook{}
	s.host.Watch(s.t.Context(), s.swap, log.record)
	return log
}
