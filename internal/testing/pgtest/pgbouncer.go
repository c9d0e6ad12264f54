package pgtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// StartPgBouncer puts a PgBouncer that pools transactions in front of the server,
// and returns the URL of the first database through it. Each of databases is a
// name that it passes on to the server, or * for any. Without the program
// pgbouncer on the PATH, the test fails.
func (s *Server) StartPgBouncer(t testing.TB, databases ...string) (url string) {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		t.Fatalf("this test needs PgBouncer on the PATH, as .ci/run puts it there: %v", err)
	}
	port := freePort(t)
	settings, log := filepath.Join(s.dir, fmt.Sprint(port, ".ini")), filepath.Join(s.dir, fmt.Sprint(port, ".log"))
	ini := fmt.Appendf(nil, "[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\nunix_socket_dir =\nlogfile = %s\n"+
		"auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\n[databases]\n", port, log)
	for _, name := range databases {
		ini = fmt.Appendf(ini, "%s = host=127.0.0.1 port=%d\n", name, s.Port)
	}
	check(t, os.WriteFile(settings, ini, 0o644))
	check(t, os.WriteFile(filepath.Join(s.dir, "users"), fmt.Appendf(nil, "%q %q\n", "tester", Password), 0o644))

	bouncer := exec.Command(program, settings)
	bouncer.Dir = s.dir
	check(t, confine(bouncer))
	exited := launch(t, bouncer)
	t.Cleanup(func() {
		_ = bouncer.Process.Kill() // it may have failed to start
		<-exited
	})
	for giveUp := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		logged, _ := os.ReadFile(log)
		if strings.Contains(string(logged), "process up") {
			return strings.Replace(s.URL, ":"+strconv.Itoa(s.Port), ":"+strconv.Itoa(port), 1)
		}
		if len(exited) > 0 || time.Now().After(giveUp) {
			t.Fatalf("PgBouncer did not start:\n%s", logged)
		}
	}
}
