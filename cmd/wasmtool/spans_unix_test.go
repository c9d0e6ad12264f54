//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

// collectSpans points the commands that the test starts at an OTLP receiver. The function
// that it returns gives a line for each span so far.
func collectSpans(t *testing.T) func() string {
	var mu sync.Mutex
	var lines strings.Builder
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var batch collector.ExportTraceServiceRequest
		if err := proto.Unmarshal(must(io.ReadAll(r.Body)), &batch); err != nil || r.URL.Path != "/v1/traces" || r.Header.Get("X-Key") != "k" {
			t.Errorf("%s with %v: %v", r.URL, r.Header, err)
		}
		mu.Lock()
		defer mu.Unlock()
		for _, service := range batch.GetResourceSpans() {
			for _, span := range service.GetScopeSpans()[0].GetSpans() {
				fmt.Fprintf(&lines, "%s 00-%x-%x-01 %v %v\n", span.GetName(), span.GetTraceId(), span.GetParentSpanId(), span.GetAttributes(), service.GetResource())
			}
		}
	}))
	t.Cleanup(receiver.Close)
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", receiver.URL+"/v1/traces")
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_HEADERS", "x-key=k")
	t.Setenv("OTEL_SERVICE_NAME", "team-tools")
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return lines.String()
	}
}

func traceParent(digit string) string {
	return "00-" + strings.Repeat(digit, 32) + "-" + strings.Repeat(digit, 16) + "-01"
}

func TestServeJoinsItsClientsTraces(t *testing.T) {
	spans := collectSpans(t)
	audit := filepath.Join(t.TempDir(), "audit.jsonl")
	p := start(t, "serve", "--http", "127.0.0.1:0", "--audit", audit, "--module", "f="+testenv.ModulePath(t, "fetcher"))
	url := p.servingURL() + "/mcp"
	for _, meta := range []string{`{}`, `{"traceparent":"` + traceParent("2") + `"}`} {
		body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"f_fetch","arguments":{"url":"https://sesame.example"},"_meta":` + meta + `}}`
		request := must(http.NewRequestWithContext(testenv.Context(t), http.MethodPost, url, strings.NewReader(body)))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}, "Traceparent": {traceParent("1")}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if answer := must(io.ReadAll(response.Body)); !bytes.Contains(answer, []byte("denied")) {
			t.Errorf("the answer is %s", answer)
		}
		_ = response.Body.Close()
	}
	p.terminate()
	p.expectExit(0)
	got, records := spans(), string(must(os.ReadFile(audit)))
	for _, digit := range []string{"1", "2"} {
		id := strings.Repeat(digit, 32)
		if !strings.Contains(got, "execute_tool f.fetch "+traceParent(digit)) || !strings.Contains(got, "http.request 00-"+id) || !strings.Contains(records, `"traceId":"`+id) {
			t.Errorf("trace %s is not in\n%s%s", digit, got, records)
		}
	}
	if strings.Contains(got, "sesame") || !strings.Contains(got, "team-tools") {
		t.Errorf("the spans are\n%s", got)
	}
}

func TestCallExportsBeforeItExitsAndNeedsNoCollector(t *testing.T) {
	spans := collectSpans(t)
	t.Setenv("TRACEPARENT", traceParent("3"))
	t.Setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
	call := func() string {
		output, err := command(t, "call", "tool.native.echo", `{"open":"sesame"}`).CombinedOutput()
		if err != nil {
			t.Errorf("%v: %s", err, output)
		}
		return string(output)
	}
	call()
	if got := spans(); !strings.Contains(got, "execute_tool native.echo "+traceParent("3")) || !strings.Contains(got, "sesame") {
		t.Errorf("the spans are\n%s", got)
	}
	refusing := httptest.NewServer(http.NotFoundHandler())
	defer refusing.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", refusing.URL)
	if output := call(); strings.Count(output, "traces are not being exported") != 1 {
		t.Errorf("got %s", output)
	}
}
