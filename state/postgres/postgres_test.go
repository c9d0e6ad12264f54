//go:build integration

package postgres_test

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/internal/testing/pgtest"
	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/state/postgres"
)

// The key-value store is tested in capability/kv, by the suite of the file store.

func TestIntegrationState(t *testing.T) {
	server := pgtest.Start(t)
	replicas := make([]*postgres.State, 4)
	var opening sync.WaitGroup
	for i := range replicas { // all at once, on a database without the tables
		opening.Go(func() {
			var err error
			if replicas[i], err = postgres.Open(t.Context(), server.URL); err != nil {
				t.Error(err)
				return
			}
			t.Cleanup(func() { _ = replicas[i].Close() })
		})
	}
	if opening.Wait(); t.Failed() {
		return
	}
	today := time.Now().Add(time.Hour)
	wantCharge := func(want bool, charge registry.Charge) {
		t.Helper()
		if ok, err := replicas[0].Charge(t.Context(), charge); ok != want || err != nil {
			t.Errorf("%+v gave %v, %v", charge, ok, err)
		}
	}

	t.Run("replicas share one spend", func(t *testing.T) {
		charge := registry.Charge{Caller: "ada", Role: "reader", Until: today, Amount: 3, Limit: 30}
		var admitted atomic.Int64
		var charging sync.WaitGroup
		for i := range 40 {
			charging.Go(func() {
				if ok, err := replicas[i%len(replicas)].Charge(t.Context(), charge); err != nil {
					t.Error(err)
				} else if ok {
					admitted.Add(1)
				}
			})
		}
		if charging.Wait(); admitted.Load() != 10 {
			t.Errorf("%d charges were admitted", admitted.Load())
		}
		wantCharge(true, registry.Charge{Caller: "ada", Role: "reader", Until: today, Amount: -3, Limit: math.MaxInt64})
		wantCharge(true, charge)
		wantCharge(false, charge)
		wantCharge(false, registry.Charge{Caller: "bob", Role: "reader", Until: today, Amount: 31, Limit: 30})
		wantCharge(true, registry.Charge{Caller: "bob", Role: "reader", Until: today, Amount: 30, Limit: 30})
		wantCharge(true, registry.Charge{Caller: "ada", Role: "writer", Until: today, Amount: 30, Limit: 30})
		wantCharge(true, registry.Charge{Caller: "ada", Role: "reader", Until: today.Add(time.Hour), Amount: 30, Limit: 30})
	})

	t.Run("old periods are forgotten", func(t *testing.T) {
		server.Exec(t, "INSERT INTO wasmtool_spend VALUES ('gone', 'reader', now() - interval '1 day', 1)")
		wantCharge(true, registry.Charge{Caller: "cy", Until: today, Amount: 1, Limit: 1})
		var left int
		if err := server.Connect(t).QueryRow(t.Context(), "SELECT count(*) FROM wasmtool_spend WHERE caller = 'gone'").Scan(&left); err != nil || left != 0 {
			t.Errorf("%d rows are left, %v", left, err)
		}
	})

	t.Run("an outage admits nothing, and is told once", func(t *testing.T) {
		var heard []string
		replicas[0].OnOutage(func(reason error) { heard = append(heard, fmt.Sprint(reason)) })
		charge := registry.Charge{Caller: "dee", Until: today, Amount: 1, Limit: 1}
		server.Stop(t)
		for range 2 {
			if ok, err := replicas[0].Charge(t.Context(), charge); ok || err == nil {
				t.Errorf("got %v, %v", ok, err)
			}
		}
		server.Restart(t)
		wantCharge(true, charge)
		if len(heard) != 2 || !strings.HasPrefix(heard[0], "the PostgreSQL state: ") || heard[1] != "<nil>" {
			t.Errorf("heard %q", heard)
		}
	})

	t.Run("opening", func(t *testing.T) {
		wantOpen := func(url, want string) {
			t.Helper()
			state, err := postgres.Open(t.Context(), url)
			if err == nil {
				_ = state.Close()
			}
			if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, pgtest.Password) {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		wantOpen(strings.Replace(server.URL, "@", "-wrong@", 1), "refused the login")
		wantOpen(server.URL+"&search_path=absent", "the user must be able to create")
		server.Exec(t, "CREATE USER plain PASSWORD '"+pgtest.Password+"'")
		plain := strings.Replace(server.URL, "tester", "plain", 1)
		wantOpen(plain, "permission denied")
		server.Exec(t, "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO plain")
		wantOpen(plain, "<nil>")
		server.Exec(t, "UPDATE wasmtool_format SET version = 2")
		wantOpen(server.URL, "format version 2, and this release reads version 1")
	})
}
