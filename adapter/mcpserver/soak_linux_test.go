package mcpserver

import (
	"bufio"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	goruntime "runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

var soakCalls = flag.Int("soak", 0, "the calls that TestSoak makes; without it, a few and no check of the footprint")

const (
	soakClients = 32
	soakBudget  = 512 << 20
	// soakMargin is the margin that docs/guides/service.md states.
	soakMargin = 256 << 20
)

// soakClient sends a request over HTTP or stdio. It returns the stream on which
// the answer comes, and what hangs up.
func soakClient(t *testing.T, s *Server, address, line string, overHTTP bool) (io.Reader, io.Closer) {
	if overHTTP {
		conn := must(new(net.Dialer).DialContext(t.Context(), "tcp", address))
		post := newRequest(t.Context(), http.MethodPost, "http://"+address+"/mcp", strings.NewReader(line), nil)
		post.Close = true
		_ = post.Write(conn) // a refusal may come first
		return conn, conn
	}
	clientIn, serverOut := io.Pipe()
	go func() {
		serverOut.CloseWithError(s.ServeStdio(t.Context(), strings.NewReader(handshake("2025-11-25")+"\n"+line), serverOut))
	}()
	return clientIn, clientIn
}

// soakCall asks for a large or a small answer, and reads it at once, late, or never.
func soakCall(t *testing.T, s *Server, address string, random *rand.Rand) (whole bool) {
	size, overHTTP := []int{10, 1 << 20, 8 << 20}[random.IntN(min(2+*soakCalls, 3))], random.IntN(4) > 0
	stream, conn := soakClient(t, s, address, callRequest("1", "test_repeat", fmt.Sprintf(`{"text":"~","times":%d}`, size)), overHTTP)
	defer func() { _ = conn.Close() }()
	kind := random.IntN(4)
	if kind < 2 {
		time.Sleep(time.Duration(random.IntN(min(*soakCalls, 2000)+10)) * time.Millisecond)
	}
	if kind == 0 {
		return false
	}
	// The answer is counted as it passes, so that the clients take no memory.
	marks, busy, pieces := 0, false, bufio.NewReader(stream)
	for {
		piece, err := pieces.ReadSlice('\n')
		marks += bytes.Count(piece, []byte("~"))
		busy = busy || bytes.Contains(piece, []byte("busy: "))
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	if marks != 2*size && !busy {
		t.Errorf("got %d of twice %d bytes; over HTTP: %v", marks, size, overHTTP)
	}
	return !busy
}

func statusMiB(field string) int {
	_, rest, _ := strings.Cut(string(must(os.ReadFile("/proc/self/status"))), field)
	return must(strconv.Atoi(strings.Fields(rest)[0])) >> 10
}

func TestSoak(t *testing.T) {
	reg := must(registry.New(registry.Options{
		Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t), Budget: registry.Budget{Memory: soakBudget},
		Limits: registry.Limits{Timeout: time.Hour, Memory: 128 << 20},
		Tools:  tools{"test": {ModuleFile: testenv.GoGuest(t, "adapter/mcpserver/testdata/guest")}},
	}))
	t.Cleanup(func() { _ = reg.Close() })
	s := New(reg, Options{})
	s.stdioGrace = time.Hour
	must(reg.Operations(t.Context()))
	address := startHTTP(t, s, Access{}).Listener.Addr().String()
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // forgets the peak of the compile
	goroutines, descriptors := goruntime.NumGoroutine(), len(must(os.ReadDir("/proc/self/fd")))

	var whole atomic.Int64
	var clients sync.WaitGroup
	for client := range soakClients {
		clients.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(client)))
			for range max(*soakCalls/soakClients, 1) {
				if soakCall(t, s, address, random) {
					whole.Add(1)
				}
			}
		})
	}
	clients.Wait()
	expectNoLeak(t, s)
	// All of the budget can be had again only if no message still holds some.
	must(reg.Reserve(t.Context(), soakBudget*3/4)).Release()
	if *soakCalls == 0 {
		return
	}
	peak := statusMiB("VmHWM:")
	t.Logf("%d answers arrived whole; the peak was %d MiB", whole.Load(), peak)
	if peak > (soakBudget+soakMargin)>>20 || whole.Load() < int64(*soakCalls/4) {
		t.Error("want a quarter of the answers or more, within the budget and its margin")
	}
	eventually(t, "goroutines and descriptors are given back", func() bool {
		return goruntime.NumGoroutine() <= goroutines && len(must(os.ReadDir("/proc/self/fd"))) <= descriptors
	})
}
