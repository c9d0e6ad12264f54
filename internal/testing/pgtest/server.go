// Package pgtest runs a real PostgreSQL server for a test: on loopback, in a
// scratch folder, with the catalog's tables. Without PostgreSQL the test fails.
package pgtest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Password is that of the user in every URL.
const Password = "tr0ub4dor-x7q"

// Server is a running PostgreSQL. It embeds its first database.
type Server struct {
	*Database
	Port int

	bin, dir  string
	databases int
	process   *os.Process // nil while stopped
	exited    chan error
}

// Start returns a server with one empty catalog. It is removed when the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	dir, err := os.MkdirTemp("", "pgtest") // another user cannot enter t.TempDir
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	s := &Server{Port: freePort(t), bin: findPrograms(t), dir: dir}

	check(t, os.WriteFile(filepath.Join(dir, "password"), []byte(Password), 0o644))
	initdb := s.command(t, "initdb", "--pgdata=data", "--username=tester", "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	t.Cleanup(func() { s.Stop(t) })
	s.Restart(t)
	s.Database = s.NewDatabase(t, "")
	return s
}

// Stop ends every session and the server, if it runs. The data stays.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	if s.process != nil {
		check(t, s.process.Signal(os.Interrupt))
		s.process = nil
		check(t, <-s.exited)
	}
}

// Restart stops the server if it runs, and returns once it answers again on the same port.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Stop(t)
	log, err := os.Create(filepath.Join(s.dir, "log"))
	check(t, err)
	defer func() { check(t, log.Close()) }()
	server := s.command(t, "postgres", "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(s.Port), "-k", "", "-F")
	server.Stderr = log

	exited := launch(t, server)
	s.process, s.exited = server.Process, exited

	for giveUp := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		conn, err := pgx.Connect(context.Background(), s.url("postgres"))
		if err == nil {
			check(t, conn.Close(context.Background()))
			return
		}
		if len(exited) > 0 || time.Now().After(giveUp) {
			logged, _ := os.ReadFile(log.Name())
			t.Fatalf("PostgreSQL did not start: %v\n%s", err, logged)
		}
	}
}

// launch starts a server, and returns the channel that gets the result of its end.
func launch(t testing.TB, server *exec.Cmd) chan error {
	t.Helper()
	started, exited := make(chan error), make(chan error, 1)
	go func() {
		runtime.LockOSThread() // on Linux, the server ends with the thread that started it
		err := server.Start()
		if started <- err; err == nil {
			exited <- server.Wait()
		}
	}()
	check(t, <-started)
	return exited
}

// UseTLS restarts the server with a certificate and its key, both in PEM.
func (s *Server) UseTLS(t testing.TB, certificate, key []byte) {
	t.Helper()
	for name, content := range map[string][]byte{"server.crt": certificate, "server.key": key} {
		// Written by the server itself, the files have the owner that it insists on.
		s.Exec(t, "SELECT lo_from_bytea(1, $1)", content)
		s.Exec(t, "SELECT lo_export(1, $1), lo_unlink(1)", name)
		check(t, os.Chmod(filepath.Join(s.dir, "data", name), 0o600))
	}
	s.Exec(t, "ALTER SYSTEM SET ssl = on")
	s.Restart(t)
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://tester:%s@127.0.0.1:%d/%s?sslmode=disable", Password, s.Port, database)
}

func (s *Server) command(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir = s.dir
	check(t, confine(cmd))
	return cmd
}

// findPrograms returns the folder of the server's programs. Debian keeps them off the PATH.
func findPrograms(t testing.TB) string {
	t.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		t.Fatalf("this test needs PostgreSQL (apt-get install postgresql): %v", err)
	}
	return filepath.Dir(initdb)
}

// freePort picks from below the ports that the system hands out by itself, so
// that no other connection takes it while the server is stopped.
func freePort(t testing.TB) int {
	t.Helper()
	for tries := 0; ; tries++ {
		port := 20_000 + rand.IntN(10_000)
		listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
		if err == nil {
			check(t, listener.Close())
			return port
		}
		if tries == 100 {
			t.Fatal(err)
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
