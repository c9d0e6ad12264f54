//go:build integration

package kv_test

import (
	"context"
	"errors"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/capability/kv"
	"github.com/wasmtool/wasmtool/internal/testing/pgtest"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
	"github.com/wasmtool/wasmtool/registry"
	"github.com/wasmtool/wasmtool/state/postgres"
)

func init() {
	openLocation = func(location string) (anyStore, error) {
		if strings.HasPrefix(location, "postgres://") {
			return postgres.Open(context.Background(), location)
		}
		return kv.Open(location), nil
	}
}

func TestIntegrationTheSuiteHoldsInPostgreSQL(t *testing.T) {
	server := pgtest.Start(t)
	// The store must not rely on the server's defaults.
	server.Exec(t, "ALTER ROLE tester SET default_transaction_isolation = serializable; ALTER ROLE tester SET bytea_output = 'escape'")
	var schemas int
	newLocation = func(t *testing.T) string {
		schemas++
		server.Exec(t, fmt.Sprint("CREATE SCHEMA s", schemas))
		return fmt.Sprint(server.URL, "&search_path=s", schemas)
	}
	t.Cleanup(func() { newLocation = storePath })
	for _, test := range []func(*testing.T){
		TestValuesComeBackAsTheyWentIn, TestKeysArePrivateToEachTool, TestQuota, TestBadRequestsAreRefused,
		TestListingComesInPages, TestKeysAreListedInByteOrder, TestStoreAgreesWithAMap, TestAnEmptiedStoreIsNotDamaged,
		TestAClosedStoreIsUnavailable, TestNoUpdateIsLost, TestASecondProcessWaitsOrIsBusy, TestAWaitingCallCanGiveUp,
		TestAGuestKeepsItsOwnKeys, TestACallThatFailsWritesNothing, TestACommitThatFailsFailsTheCall,
		TestCallersAndTenantsHaveTheirOwnKeysAndQuota, TestWithoutACallerOrTenantTheStoreIsDenied, TestAnInnerCallHasATransactionOfItsOwn,
		testManyCallsShareOneConnection, testACopyKeepsAllAndOverwritesNothing, testALongCallKeepsItsLease,
		testWaitingCallsHoldNoSlot,
	} {
		t.Run(path.Ext(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name())[1:], test)
	}
}

func testManyCallsShareOneConnection(t *testing.T) {
	const calls = 150 // more than the server has connections
	store := open(t, newLocation(t)+"&pool_max_conns=1")
	holder := begin(store, "t", 0)
	check(t, holder.set("n", "0"))
	var waiting sync.WaitGroup
	var holders []*call
	for i := range calls {
		waiting.Go(func() {
			if _, err := increment(store); err != nil {
				t.Error(err)
			}
		})
		holders = append(holders, beginAs(store, kv.PerCaller, fmt.Sprint(i), ""))
		check(t, holders[i].set("k", "1"))
	}
	for _, c := range append(holders, holder) {
		check(t, c.End(true))
	}
	testenv.Await(t, waiting.Wait)
	if got := count(t, store); got != calls {
		t.Errorf("counted to %d", got)
	}
}

func testWaitingCallsHoldNoSlot(t *testing.T) {
	const calls = 70 // the default budget has 64 slots
	store := open(t, newLocation(t))
	holder := begin(store, "t", 0)
	check(t, holder.set("k", "0"))
	functions, arrived := store.Functions(kv.Options{}), make(chan struct{}, calls)
	set := functions["kv.set"]
	functions["kv.set"] = func(ctx context.Context, call *capability.Call, request []byte) ([]byte, error) {
		arrived <- struct{}{}
		return set(ctx, call, request)
	}
	reg, err := registry.New(registry.Options{
		Engine: testenv.Engine(), CacheDir: testenv.CacheDir(t), Limits: registry.Limits{Timeout: time.Minute, Memory: 1 << 20},
		Tools: map[string]registry.ToolSpec{"t": {Module: testenv.Module(t, "keeper"), Grants: registry.Grants{Functions: []capability.Set{functions}}}},
	})
	check(t, err)
	results := make(chan error, calls)
	for range calls {
		go func() {
			_, _, err := reg.CallJSON(t.Context(), "tool.t.set", []byte(`{"key":"k","value":1}`))
			results <- err
		}()
		select {
		case <-arrived:
		case err := <-results:
			t.Fatalf("a call ended early: %v", err)
		}
	}
	check(t, holder.End(true))
	for range calls {
		check(t, testenv.Receive(t, results))
	}
	check(t, reg.Close())
}

func testALongCallKeepsItsLease(t *testing.T) {
	location := newLocation(t)
	holder := begin(open(t, location), "t", 0)
	check(t, holder.set("k", "1"))
	rival := begin(open(t, location), "t", 0)
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second) // longer than a lease
	defer cancel()
	rival.ctx = ctx
	wantFailure(t, rival.set("k", "2"), abi.Busy, "try again")
	check(t, holder.End(true))
}

func testACopyKeepsAllAndOverwritesNothing(t *testing.T) {
	file := versionOne().write(t)
	ada := beginAs(open(t, file), kv.PerCaller, "ada", "")
	check(t, errors.Join(ada.set("k", "1"), ada.End(true)))
	before, state := string(read(t, file)), open(t, newLocation(t)).(*postgres.State)
	save(t, state, "other", "newer", "1")
	for _, want := range [][2]int{{3, 0}, {0, 3}} {
		copied, present, err := state.CopyFile(t.Context(), file)
		if [2]int{copied, present} != want || !strings.HasPrefix(fmt.Sprint(err), `tool "other" was not copied`) {
			t.Errorf("copied %d, found %d, %v; want %v", copied, present, err, want)
		}
	}
	wantContents(t, state, "notes", `count:7 é:{"a":null}`)
	wantContents(t, state, "other", "newer:1")
	wantContents(t, state, "t", "")
	ada, notes := beginAs(state, kv.PerCaller, "ada", ""), begin(state, "notes", 146)
	wantFailure(t, ada.set("l", "1"), abi.TooLarge, "132 bytes")
	wantFailure(t, notes.set("count", "10"), abi.TooLarge, "147 bytes")
	check(t, errors.Join(ada.End(false), notes.End(false)))
	if string(read(t, file)) != before {
		t.Error("the file was changed")
	}
}

func TestIntegrationTheDatabaseFails(t *testing.T) {
	server := pgtest.Start(t)
	server.Stop(t)
	store := open(t, server.URL) // its tables are made once the server is up
	wantDown := func(err error) {
		t.Helper()
		wantFailure(t, err, abi.Unavailable, "the key-value store's database")
		if strings.Contains(fmt.Sprintf("%v %v", err, errors.Unwrap(err)), pgtest.Password) {
			t.Errorf("the password is in %v", err)
		}
	}
	wantDown(begin(store, "t", 0).set("k", "0"))
	server.Restart(t)
	save(t, store, "t", "k", "1")

	t.Run("during a call", func(t *testing.T) {
		c := begin(store, "t", 0)
		check(t, c.set("k", "2"))
		server.Stop(t)
		wantDown(c.End(true))
		server.Restart(t)
		wantContents(t, store, "t", "k:1")
	})
	t.Run("for longer than a lease", func(t *testing.T) {
		stalled := begin(store, "t", 0)
		check(t, stalled.set("k", "3"))
		check(t, stalled.set("stale", "3"))
		server.Exec(t, "UPDATE wasmtool_kv_leases SET token = 'of a process that has died', expires = now()")
		save(t, open(t, server.URL), "t", "k", "4")
		_, err := stalled.get("unread")
		wantFailure(t, err, abi.Unavailable, "lost its lock")
		wantFailure(t, stalled.End(true), abi.Unavailable, "lost its lock")
		wantContents(t, store, "t", "k:4")
	})
	t.Run("and is then behind PgBouncer", func(t *testing.T) {
		newLocation = func(t *testing.T) string { return server.StartPgBouncer(t, "*") }
		defer func() { newLocation = storePath }()
		TestNoUpdateIsLost(t)
	})
}
