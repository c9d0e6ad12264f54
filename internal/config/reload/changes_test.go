package reload

import (
	"log/slog"
	"strings"
	"testing"
)

func TestAReloadLogsWhichToolsChangedAndHow(t *testing.T) {
	s := newSite(t)
	s.write("a.wasm", s.edition("1"))
	s.write("token", "first-mock-token")
	const stable = "  web: {module: a.wasm, grants: {http: {hosts: [a.example], secrets: [{host: a.example, query: k, file: token}]}}}\n"
	s.open(oneTool + stable + "  gone: {type: mock}\n")
	logs := func(want string) {
		t.Helper()
		s.reload(true)
		var line strings.Builder
		s.host.Log(slog.New(slog.NewTextHandler(&line, nil)), nil)
		if !strings.HasSuffix(line.String(), "msg=reloaded "+want+"\n") {
			t.Errorf("got %swant %s", &line, want)
		}
	}

	s.write("config.yaml", "tools:\n  a: {module: a.wasm, grants: {tmp: true, env: {KEY: private}}}\n"+stable+
		"  new: {type: mock}\n  native: {operations: {echo: {hidden: true}}}\n")
	logs(`added=new removed=gone changed="a (grants.tmp, grants.env), native (operations)"`)
	s.expect("native.echo", "unknown_operation")

	s.write("a.wasm", s.edition("2"))
	s.write("token", "second-mock-token")
	logs(`changed="a (module), web (module, secret or certificate file)"`)
}
