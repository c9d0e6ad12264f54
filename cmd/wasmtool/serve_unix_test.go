//go:build unix

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

const testToken = "a-token-for-this-test"

func saveFile(t *testing.T, path, content string) string {
	if err := os.WriteFile(path+".new", []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(path+".new", path); err != nil {
		t.Fatal(err)
	}
	return path
}

// logged reads standard error up to the first match.
func (p *process) logged(pattern string) string {
	p.t.Helper()
	for seen := ""; ; {
		line, err := p.err.ReadString('\n')
		if match := regexp.MustCompile(pattern).FindString(line); match != "" {
			return match
		} else if seen += line; err != nil {
			p.t.Fatalf("no %s in:\n%s", pattern, seen)
		}
	}
}

func (p *process) servingURL() string { return p.logged(`http://127\.0\.0\.1:\d+`) }

func (p *process) terminate() {
	if err := p.Process.Signal(syscall.SIGTERM); err != nil {
		p.t.Fatal(err)
	}
}

// ask makes a GET, or a POST if there is a body.
func ask(t *testing.T, url, token string, body io.Reader) (status int, answer string) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	r := must(http.NewRequestWithContext(t.Context(), method, url, body))
	r.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content)
}

func waitUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > 5*time.Minute {
			t.Fatalf("never saw that %s", what)
		}
	}
}

func TestServeReloadsOverStdio(t *testing.T) {
	edition, dir := string(testenv.Module(t, "edition")), t.TempDir()
	module, audit := saveFile(t, filepath.Join(dir, "e.wasm"), edition), filepath.Join(dir, "audit.jsonl")
	p := start(t, "serve", "--module", "e="+module, "--audit", audit)
	told := make(chan struct{}, 16)
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { told <- struct{}{} },
	})
	session := must(client.Connect(t.Context(), &mcp.IOTransport{Reader: io.NopCloser(p.out), Writer: p.in}, nil))
	expect := func(want string) {
		t.Helper()
		if got := must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "e_get"})).Content[0].(*mcp.TextContent).Text; !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	expect("ed-0")
	saveFile(t, module, edition[:50])
	p.logged(`a change is refused.*invalid_module`)
	expect("ed-0")
	saveFile(t, module, strings.ReplaceAll(edition, "ed-0", "ed-1"))
	p.logged("reloaded")
	waitUntil(t, "the client is told", func() bool { return len(told) > 0 })
	expect("ed-1")
	_ = session.Close()
	p.expectExit(0)
	if records := strings.Count(string(must(os.ReadFile(audit))), "\n"); records != 3 {
		t.Errorf("the audit has %d records", records)
	}
}

func TestServeDrainsOnSIGTERM(t *testing.T) {
	tokenFile := saveFile(t, filepath.Join(t.TempDir(), "token"), "\uFEFF"+testToken+"\r\n")
	p := start(t, "serve", "--http", ":0", "--token-file", tokenFile, "--drain-timeout", "5m", "--module", "e="+testenv.ModulePath(t, "edition"))
	url := p.servingURL()
	if status, answer := ask(t, url+"/metrics", testToken+"x", nil); status != http.StatusUnauthorized {
		t.Errorf("a wrong token gets %d %s", status, answer)
	}
	if _, answer := ask(t, url+"/metrics", testToken, nil); !strings.Contains(answer, `wasmtool_reloads_total{result="applied"} 0`) {
		t.Errorf("the metrics are %s", answer)
	}

	// A request is in flight from when the server asks for its body.
	body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"e_get"}}`
	conn := must(new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(url, "http://")))
	defer func() { _ = conn.Close() }()
	fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Accept: */*\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", testToken, len(body))
	replies := bufio.NewReader(conn)
	p.expect(replies, "100 Continue")
	p.terminate()
	waitUntil(t, "it has stopped listening", func() bool { status, _ := ask(t, url+"/healthz", "", nil); return status == 0 })
	fmt.Fprint(conn, body)
	if answer := must(io.ReadAll(replies)); !strings.Contains(string(answer), "ed-0") {
		t.Errorf("the call in flight got %s", answer)
	}
	p.expectExit(0)
}

func TestServeDoesNotWaitForAConnectionWithoutARequest(t *testing.T) {
	p := start(t, "serve", "--http=0", "--drain-timeout=4s") // net/http alone would wait for five
	url := p.servingURL()
	unused := must(new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(url, "http://")))
	defer func() { _ = unused.Close() }()
	if status, answer := ask(t, url+"/healthz", "", nil); status != http.StatusOK { // so the first was accepted too
		t.Fatalf("got %d %s", status, answer)
	}
	p.terminate()
	p.expectExit(0)
}

func TestServeAuditsTheCallsThatItCutsOff(t *testing.T) {
	const spin = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"p_spin"}}`
	serve := func(t *testing.T, flags ...string) (p *process, expectAudited func()) {
		audit := filepath.Join(t.TempDir(), "audit.jsonl")
		p = start(t, append(flags, "serve", "--audit", audit, "--trace", "--timeout", "1h", "--module", "p="+testenv.ModulePath(t, "probe"))...)
		return p, func() {
			if records := string(must(os.ReadFile(audit))); !strings.Contains(records, `"outcome":"canceled"`) {
				t.Errorf("the audit has %q", records)
			}
		}
	}
	t.Run("http", func(t *testing.T) {
		p, expectAudited := serve(t, "--http=0", "--drain-timeout=1ms")
		url, status := p.servingURL(), make(chan int, 1)
		go func() { got, _ := ask(t, url+"/mcp", "", strings.NewReader(spin)); status <- got }()
		p.logged("trace: start")
		p.terminate()
		p.logged("calls were cut off")
		p.expectExit(1)
		expectAudited()
		if got := <-status; got != 0 {
			t.Errorf("the client got %d, as if the call had ended", got)
		}
	})
	t.Run("stdio", func(t *testing.T) {
		p, expectAudited := serve(t)
		fmt.Fprintln(p.in, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}}`)
		p.expect(p.out, `"id":0`)
		fmt.Fprintln(p.in, spin)
		p.logged("trace: start")
		p.terminate()
		p.expect(p.out, `"code":"canceled"`)
		p.expectExit(0)
		expectAudited()
	})
}

func TestServeRefusesToExposeOrSpoilItsOwnFiles(t *testing.T) {
	dir := t.TempDir()
	tokenFile := saveFile(t, filepath.Join(dir, "token"), testToken)
	withToken := []string{"--http", "0", "--token-file", tokenFile, "--module", "e=" + testenv.ModulePath(t, "edition")}
	for want, flags := range map[string][]string{
		"carries the protocol":     {"--audit", "/dev/stdout"},
		"a file of its own":        append([]string{"--audit", tokenFile}, withToken...),
		"shows the server's token": append([]string{"--allow", "fs=" + dir + ":/d"}, withToken...),
	} {
		p := start(t, append([]string{"serve"}, flags...)...)
		_ = p.in.Close()
		p.expect(p.err, want)
		p.expectExit(2)
	}
}
