package capability_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
)

type object = map[string]any

// relay has a guest that is granted set send a request to host.probe, and return the reply.
func relay(ctx context.Context, t *testing.T, set capability.Set, request string) (string, error) {
	reg, err := registry.New(registry.Options{
		Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t),
		Tools: map[string]registry.ToolSpec{"t": {Module: testenv.Module(t, "probe"), Grants: registry.Grants{Functions: []capability.Set{set}}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reg.Close() }()
	output, _, err := reg.CallJSON(ctx, "tool.t.relay", []byte(request))
	return string(output), err
}

func giving[Out any](out Out, err error) capability.Set {
	return capability.Host("probe", func(context.Context, object) (Out, error) { return out, err })
}

func taking[In any]() capability.Set {
	return capability.Host("host.probe", func(_ context.Context, in In) (In, error) { return in, nil })
}

// fussy fails to decode with words that are the host's own.
type fussy struct{}

func (*fussy) UnmarshalJSON([]byte) error { return errors.New("private detail") }

func TestHostConvertsAndKeepsTheHostsDetails(t *testing.T) {
	const request = `{"id":9007199254740993,"tag":"<b>"}`
	panics := capability.Host("probe", func(context.Context, object) (object, error) { panic("oops") })
	for i, test := range []struct {
		set  capability.Set
		want string
	}{
		{taking[object](), request},
		{taking[*struct{ ID int64 }](), `{"ID":9007199254740993}`},
		{giving[*object](nil, nil), `{}`},
		{taking[struct {
			Tag bool `json:"tag"`
		}](), "invalid_input: the request to host.probe: tag: got string, want bool"},
		{taking[struct{ Tag fussy }](), "invalid_input: the request to host.probe holds a value"},
		{giving(object{}, fmt.Errorf("private detail: %w", abi.Errorf(abi.Denied, "not this user"))), "denied: not this user"},
		{giving(object{}, errors.New("private detail")), "unavailable: host.probe failed on the host"},
		{giving([]int{1}, nil), "internal: the result of host.probe cannot be written"},
		{giving(object{"n": math.NaN()}, nil), "internal: the result of host.probe cannot be written"},
		{panics, "internal: "},
		{capability.Host("other", func(context.Context, object) (object, error) { return nil, nil }), "denied: the tool called host.probe"},
	} {
		got, err := relay(t.Context(), t, test.set, request)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, test.want) || strings.Contains(got, "private") {
			t.Errorf("case %d gave %s, want %s", i, got, test.want)
		}
	}
}

func TestTheCallerFindsAHostFunctionsError(t *testing.T) {
	cause := errors.New("the database is down")
	if _, err := relay(t.Context(), t, giving(object{}, cause), "{}"); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

func TestHostGetsTheCallersContext(t *testing.T) {
	ctx, cancel := context.WithCancel(context.WithValue(t.Context(), userKey{}, "ada"))
	defer cancel()
	set := capability.Host("probe", func(ctx context.Context, _ object) (object, error) {
		if deadline, ok := ctx.Deadline(); !ok || time.Until(deadline) > 10*time.Second || ctx.Value(userKey{}) != "ada" {
			t.Errorf("the deadline is %v, and the user %v", deadline, ctx.Value(userKey{}))
		}
		cancel()
		return nil, ctx.Err()
	})
	if _, err := relay(ctx, t, set, "{}"); !errors.Is(err, abi.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestHostNeedsANameAndAFunction(t *testing.T) {
	fn := func(context.Context, object) (object, error) { return nil, nil }
	for name, fn := range map[string]func(context.Context, object) (object, error){"": fn, "host.": fn, "probe": nil} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%q was accepted", name)
				}
			}()
			capability.Host(name, fn)
		}()
	}
}

func TestAFunctionMayKeepItsRequest(t *testing.T) {
	var kept [][]byte
	keep := func(_ context.Context, _ *capability.Call, request []byte) ([]byte, error) {
		kept = append(kept, request)
		return request, nil
	}
	reg, err := registry.New(registry.Options{
		Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t),
		Tools: map[string]registry.ToolSpec{"t": {Module: testenv.Module(t, "probe"), Grants: registry.Grants{Functions: []capability.Set{{"host.probe": keep}}}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reg.Close() }()
	// The guest's memory is reset after the first call, and holds the second request next.
	requests := []string{`{"call":"first"}`, `{"call":"later"}`}
	for _, request := range requests {
		if _, _, err := reg.CallJSON(t.Context(), "tool.t.relay", []byte(request)); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := fmt.Sprintf("%s", kept), fmt.Sprint(requests); got != want {
		t.Errorf("kept %s, want %s", got, want)
	}
}
