package host_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
	tool "github.com/wasmtool/wasmtool/sdk/go"
	"github.com/wasmtool/wasmtool/sdk/go/host"
	"github.com/wasmtool/wasmtool/sdk/go/tooltest"
)

type Query struct {
	ID int64 `json:"id"`
}

type User struct {
	Name string `json:"name"`
}

var lookup = host.Func[Query, User]{Name: "lookup"}

func init() {
	tool.Handle("greet", "Greets a user.", func(c *tool.Call, in Query) (map[string]string, error) {
		user, err := lookup.Call(c, in)
		return map[string]string{"text": "hello " + user.Name}, err
	})
}

func Example() {
	var fake tooltest.Host
	tooltest.Function(&fake, "lookup", func(q Query) (User, error) {
		return User{Name: fmt.Sprint("user ", q.ID)}, nil
	})
	result, err := fake.Call("greet", Query{ID: 7})
	fmt.Println(string(result.Output), err)
	// Output: {"text":"hello user 7"} <nil>
}

func TestTheFakeFailsAsAHostWould(t *testing.T) {
	for want, grant := range map[abi.Code]func(*tooltest.Host){
		abi.Denied: func(*tooltest.Host) {},
		abi.Unavailable: func(h *tooltest.Host) {
			tooltest.Function(h, "host.lookup", func(Query) (User, error) { return User{}, errors.New("down") })
		},
		abi.InvalidInput: func(h *tooltest.Host) {
			tooltest.Function(h, "lookup", func(struct{ ID string }) (User, error) { return User{}, nil })
		},
	} {
		var fake tooltest.Host
		grant(&fake)
		if _, err := fake.Call("greet", Query{}); !errors.Is(err, want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestInTheSandbox(t *testing.T) {
	binary, err := os.ReadFile(testenv.GoGuest(t, "sdk/go/host/testdata/guest"))
	if err != nil {
		t.Fatal(err)
	}
	module, err := wasm.Parse(binary)
	if err != nil {
		t.Fatal(err)
	}
	var imports []string
	for _, imported := range module.Imports {
		if imported.Module != "wasi_snapshot_preview1" {
			imports = append(imports, imported.Name)
		}
	}
	if slices.Sort(imports); !slices.Equal(imports, []string{"host.lookup", "kv.get", "read", "respond"}) {
		t.Errorf("the module imports %q, which is not just what it calls", imports)
	}

	granted := capability.Host("lookup", func(_ context.Context, q Query) (User, error) { return User{fmt.Sprint(q.ID)}, nil })
	reg, err := registry.New(registry.Options{
		Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t),
		Tools: map[string]registry.ToolSpec{"t": {Module: binary, Grants: registry.Grants{Functions: []capability.Set{granted}}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reg.Close() }()
	for operation, want := range map[string]string{
		"lookup":    `{"name":"9007199254740993"}`,
		"forgotten": "tool_error: the module does not import host.forgotten",
		"read":      "denied: the tool called kv.get",
	} {
		output, _, err := reg.CallJSON(t.Context(), "tool.t."+operation, []byte(`{"id":9007199254740993}`))
		if got := fmt.Sprint(string(output), err); !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %s", operation, got)
		}
	}
}
