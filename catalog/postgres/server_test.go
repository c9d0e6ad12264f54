//go:build integration

package postgres_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/catalog/postgres"
	"github.com/wasmtool/wasmtool/internal/testing/pgtest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

func startWithOnePattern(t *testing.T) *pgtest.Server {
	server := pgtest.Start(t)
	server.Load(t, []catalog.Pattern{{ID: "a", Template: "disk full"}})
	return server
}

func search(ctx context.Context, r catalog.Reader) error {
	reply, err := catalog.Functions(r, catalog.Scope{})["catalog.search"](ctx, &capability.Call{}, []byte(`{}`))
	if err == nil && !strings.Contains(string(reply), "disk full") {
		return fmt.Errorf("the reply is %s", reply)
	}
	return err
}

func works(t *testing.T, r catalog.Reader) {
	t.Helper()
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			if err := search(t.Context(), r); err != nil {
				t.Error(chain(err))
			}
		})
	}
	testenv.Await(t, calls.Wait)
}

func TestIntegrationOutageAndRecovery(t *testing.T) {
	server := startWithOnePattern(t)
	early := open(t, server.URL)
	works(t, early)
	server.Restart(t)
	works(t, early)
	server.Exec(t, "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'wasmtool'")
	works(t, early)

	server.Stop(t)
	late := open(t, server.URL)
	for _, reader := range []catalog.Reader{early, late} {
		err := search(t.Context(), reader)
		refusal(t, err, "connection refused", pgtest.Password)
		refusal(t, err, "unavailable: ")
	}
	server.Restart(t)
	works(t, early)
	works(t, late)

	if err := errors.Join(early.Close(), early.Close()); err != nil {
		t.Fatal(err)
	}
	refusal(t, search(t.Context(), early), "closed")
}

func TestIntegrationSilentServerIsUnavailable(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = listener.Close() }()
	err := search(t.Context(), open(t, "postgres://me:hunter2@"+listener.Addr().String()+"/db?connect_timeout=1"))
	refusal(t, err, "does not answer", "hunter2")
	if !errors.Is(err, abi.Unavailable) {
		t.Error(err)
	}
}

// failedOpen tries a few times: on a busy machine, Open may stop waiting for the answer.
func failedOpen(t *testing.T, url string) error {
	for range 5 {
		reader, err := postgres.Open(t.Context(), url)
		if err != nil {
			return err
		}
		_ = reader.Close()
	}
	return nil
}

func TestIntegrationLastingFaultsFailOpenAndHideThePassword(t *testing.T) {
	server := startWithOnePattern(t)
	bare, latin := server.NewDatabase(t, ""), server.NewDatabase(t, "ENCODING 'LATIN1'")
	bare.Exec(t, "DROP TABLE vs_services")
	server.Exec(t, "CREATE USER stranger PASSWORD '"+pgtest.Password+"'")
	address := fmt.Sprintf("127.0.0.1:%d/%s", server.Port, server.Name)
	t.Setenv("PGPASSWORD", "hunter2")
	for url, want := range map[string]string{
		"postgres://tester@" + address:                       "refused the login",
		"postgres://tester:hunter3@" + address:               "refused the login",
		"postgres://tester@" + address + "?password=hunter4": "refused the login",
		"postgres://tester-hunter5@" + address:               "refused the login",
		strings.Replace(server.URL, "?", "&hunter6?", 1):     "no database of that name",
		server.URL + "&hunter7=x":                            "refused a parameter",
		strings.Replace(server.URL, "tester", "stranger", 1): "permission denied for table",
		bare.URL:  `"vs_services" does not exist`,
		latin.URL: "not UTF8",
	} {
		refusal(t, failedOpen(t, url), want, "hunter", pgtest.Password)
	}
	t.Setenv("PGPASSWORD", pgtest.Password)
	works(t, open(t, "postgresql://tester@"+address))
}

func TestIntegrationSelectIsAllTheUserNeeds(t *testing.T) {
	server := startWithOnePattern(t)
	server.Exec(t, "CREATE USER reader PASSWORD '"+pgtest.Password+"'; GRANT SELECT ON vs_patterns, vs_logs, vs_services TO reader")
	works(t, open(t, strings.Replace(server.URL, "tester", "reader", 1)))
}

func TestIntegrationUntrustedCertificateIsRefused(t *testing.T) {
	server := startWithOnePattern(t)
	web := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	web.Close()
	pair := web.TLS.Certificates[0]
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))})
	server.UseTLS(t, certificate, key)
	root := filepath.Join(t.TempDir(), "root.pem")
	if err := os.WriteFile(root, certificate, 0o600); err != nil {
		t.Fatal(err)
	}
	verified := strings.Replace(server.URL, "disable", "verify-full", 1)
	works(t, open(t, verified+"&sslrootcert="+root))
	refusal(t, failedOpen(t, verified), "certificate is not trusted", pgtest.Password)
}

// spy makes every read of vs_patterns run a statement of the test's.
func spy(t *testing.T, server *pgtest.Server, statement string) {
	server.Exec(t, `CREATE OR REPLACE FUNCTION spy() RETURNS boolean STABLE LANGUAGE plpgsql AS $$ BEGIN `+statement+`; RETURN true; END $$;
		ALTER TABLE vs_patterns RENAME TO stored;
		CREATE VIEW vs_patterns AS SELECT * FROM stored WHERE spy()`)
}

func TestIntegrationTransactionsAreReadOnly(t *testing.T) {
	server := startWithOnePattern(t)
	reader := open(t, server.URL)
	server.Exec(t, "CREATE SEQUENCE counter")
	spy(t, server, "PERFORM nextval('counter')")
	refusal(t, search(t.Context(), reader), "read-only transaction")
}

func TestIntegrationValuesAreBound(t *testing.T) {
	server := startWithOnePattern(t)
	reader := open(t, server.URL+"&default_query_exec_mode=simple_protocol")
	spy(t, server, "RAISE '%', current_query()")
	_, err := reader.Search(t.Context(), catalog.Query{
		Scope: catalog.Scope{Org: "marker", Services: []string{"marker"}}, Text: "marker", Service: "marker", Verdict: "marker", RuleName: "marker",
	})
	refusal(t, err, "strpos(", "marker")
}

func TestIntegrationServerKnowsTheDeadline(t *testing.T) {
	server := startWithOnePattern(t)
	reader, strict := open(t, server.URL), open(t, server.URL+"&statement_timeout=90s")
	spy(t, server, "RAISE 'stops after % minutes', ceil(extract(epoch FROM current_setting('statement_timeout')::interval) / 60)")
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute-time.Second)
	defer cancel()
	refusal(t, search(ctx, reader), "stops after 5 minutes")
	refusal(t, search(ctx, strict), "stops after 2 minutes")
}

func TestIntegrationBlockedReadEndsOnBothSides(t *testing.T) {
	server := startWithOnePattern(t)
	reader, locker, watcher := open(t, server.URL), server.Connect(t), server.Connect(t)
	must(locker.Exec(t.Context(), "BEGIN; LOCK vs_logs"))
	awaitBlocked := func(want bool) {
		for giveUp, blocked := time.Now().Add(time.Minute), !want; blocked != want; time.Sleep(10 * time.Millisecond) {
			err := watcher.QueryRow(t.Context(), "SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)").Scan(&blocked)
			if err != nil || time.Now().After(giveUp) {
				t.Fatalf("blocked: %v, error: %v", blocked, err)
			}
		}
	}

	brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if err := search(brief, reader); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("past the deadline: %v", err)
	}
	awaitBlocked(false)

	endless, cancel := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() { result <- search(endless, reader) }()
	awaitBlocked(true)
	cancel()
	if err := testenv.Receive(t, result); !errors.Is(err, context.Canceled) {
		t.Errorf("canceled: %v", err)
	}
	awaitBlocked(false)

	must(locker.Exec(t.Context(), "ROLLBACK"))
	works(t, reader)
}
