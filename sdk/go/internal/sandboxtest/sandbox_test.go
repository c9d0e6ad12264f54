// Package sandboxtest tests the SDK in real guests. It stands apart so that go mod
// tidy in a tool's module does not fetch what the runtime needs.
package sandboxtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/schema"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/runtime"
)

type guest struct {
	*runtime.Tool
	info *runtime.Info
}

func loadSample(t testing.TB) guest {
	t.Helper()
	rt, err := runtime.New(runtime.Config{Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rt.Close() })
	mirror := func(_ context.Context, _ *capability.Call, request []byte) ([]byte, error) {
		return slices.Clone(request), nil
	}
	sample, err := rt.Add(runtime.Spec{
		Name:       "sample",
		ModuleFile: testenv.GoGuest(t, "sdk/go/testdata/sample"),
		Functions:  capability.Set{"host.mirror": mirror},
	})
	if err != nil {
		t.Fatal(err)
	}
	info, err := sample.Load(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return guest{sample, info}
}

func (g guest) call(t testing.TB, operation, args string) (string, error) {
	result, err := g.Call(t.Context(), runtime.Request{Operation: operation, With: []byte(args)})
	return string(result.Output), err
}

func TestInTheSandbox(t *testing.T) {
	g := loadSample(t)
	t.Run("random numbers differ under the fast reset", g.testRandom)
	t.Run("a panic is a trap with its text", g.testPanic)
	t.Run("typed values survive and fit their schemas", g.testRoundTrip)
	t.Run("logs, progress and content arrive", g.testReports)
	t.Run("a wrapped denial is passed on", func(t *testing.T) {
		if _, err := g.call(t, "get", `{}`); !errors.Is(err, abi.Denied) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("goroutines get their own replies", func(t *testing.T) {
		if got, err := g.call(t, "crowd", `{}`); got != `{"Mixed":0}` {
			t.Errorf("got %s, %v", got, err)
		}
	})
}

func (g guest) testRandom(t *testing.T) {
	if !g.info.Manifest.Reseeds || g.info.SlowReset != "" {
		t.Fatalf("reseeds is %t, and the reset is slow because %q", g.info.Manifest.Reseeds, g.info.SlowReset)
	}
	seen := map[string]bool{}
	for range 10 {
		output, err := g.call(t, "random", `{}`)
		var drawn map[string]string
		if err != nil || json.Unmarshal([]byte(output), &drawn) != nil || len(drawn) != 4 {
			t.Fatalf("got %s, %v", output, err)
		}
		for source, value := range drawn {
			if seen[value] {
				t.Fatalf("%s gave %s again", source, value)
			}
			seen[value] = true
		}
	}
}

func (g guest) testPanic(t *testing.T) {
	for _, args := range []string{`{"Depth":0}`, `{"Depth":500}`} { // the second has a long stack trace
		if _, err := g.call(t, "panic", args); !errors.Is(err, abi.Trap) || !strings.Contains(err.Error(), "the sample lost its way") {
			t.Errorf("%s: got %v", args, err)
		}
	}
}

func (g guest) testRoundTrip(t *testing.T) {
	op := g.info.Manifest.Operations[0]
	for _, value := range []string{
		`{"text":"<é>","number":9007199254740993,"when":"2026-01-02T03:04:05.5+07:00","bytes":"AQI=","raw":[1.50],` +
			`"any":{"n":9007199254740993},"children":[{"text":"","children":[{"text":"leaf"}]}]}`,
		`{"text":"` + strings.Repeat("long", 1<<18) + `"}`,
	} {
		if got, err := g.call(t, op.Name, value); got != value {
			t.Errorf("got %.300s, %v", got, err)
		}
		for _, text := range [][]byte{op.InputSchema, op.OutputSchema} {
			compiled, err := schema.Compile(text)
			if err == nil {
				err = compiled.Validate(t.Context(), []byte(value))
			}
			if err != nil {
				t.Errorf("%s: %v", text, err)
			}
		}
	}
}

func (g guest) testReports(t *testing.T) {
	var events []string
	result, err := g.Call(t.Context(), runtime.Request{Operation: "report", With: []byte(`{}`), OnEvent: func(e runtime.Event) {
		if e.Kind == runtime.EventLog || e.Kind == runtime.EventProgress {
			events = append(events, fmt.Sprintf("%s %v/%v %s", e.Level, e.Progress, e.Total, e.Message))
		}
	}})
	if !slices.Equal(events, []string{"warn 0/0 careful", " 1/4 begun"}) || string(result.Content) != `[{"type":"text","text":"seen"}]` {
		t.Errorf("got %q and %s, %v", events, result.Content, err)
	}
}

func BenchmarkTypedEcho(b *testing.B) {
	g := loadSample(b)
	for _, operation := range []string{"message", "object"} {
		b.Run(operation, func(b *testing.B) {
			request := runtime.Request{Operation: operation, With: []byte(`{"text":"hello, sandbox","number":42}`)}
			for b.Loop() {
				result, err := g.Call(b.Context(), request)
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(result.Fuel), "fuel/op")
			}
		})
	}
}
