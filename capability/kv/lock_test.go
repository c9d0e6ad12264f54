package kv_test

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	bolt "go.etcd.io/bbolt"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability/kv"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

// TestMain lets a test start this program again as a second user of a store.
func TestMain(m *testing.M) {
	role := os.Getenv("KV_TEST_ROLE")
	store, err := openLocation(os.Getenv("KV_TEST_STORE"))
	if err != nil {
		log.Fatal(err)
	}
	switch role {
	case "":
		m.Run()
	case "hold": // writes, and does not end its call
		fmt.Println(begin(store, "t", 0).set("held", "1"))
		_, _ = io.Copy(io.Discard, os.Stdin)
	default: // counts that many times, and acknowledges each
		times, _ := strconv.Atoi(role)
		for range times {
			n, err := increment(store)
			if err != nil {
				log.Fatal(err)
			}
			fmt.Println(n)
		}
	}
}

// increment adds one to the key "n", and copies that to "twin", which lies on another page.
func increment(store anyStore) (int, error) {
	c := begin(store, "t", 0)
	value, err := c.get("n")
	n, _ := strconv.Atoi(value)
	if n%10 == 9 {
		time.Sleep(20 * time.Millisecond) // the file's lease ends, and only the tool's lock keeps others out
	}
	next := strconv.Itoa(n + 1)
	err = errors.Join(err, c.set("n", next), c.set("padding", text(5000+n)), c.set("twin", next))
	return n + 1, errors.Join(err, c.End(err == nil))
}

func count(t *testing.T, store anyStore) int {
	t.Helper()
	all, err := contents(store, "t")
	check(t, err)
	if all["n"] != all["twin"] {
		t.Errorf("half a call was kept: %s and %s", all["n"], all["twin"])
	}
	n, err := strconv.Atoi(cmp.Or(all["n"], "0"))
	check(t, err)
	return n
}

func start(t *testing.T, role, path string) (*exec.Cmd, *bufio.Scanner) {
	program, err := os.Executable()
	check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), testenv.WaitLimit) // ends every read from a child that hangs
	t.Cleanup(cancel)
	child := exec.CommandContext(ctx, program)
	child.Env = append(os.Environ(), "KV_TEST_ROLE="+role, "KV_TEST_STORE="+path, "GORACE=atexit_sleep_ms=0")
	child.Stderr = os.Stderr
	_, err = child.StdinPipe()
	check(t, err)
	stdout, err := child.StdoutPipe()
	check(t, err)
	check(t, child.Start())
	return child, bufio.NewScanner(stdout)
}

// wantBusy checks that a write with little time to wait gives up.
func wantBusy(t *testing.T, store anyStore, tool, naming string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	c := begin(store, tool, 0)
	c.ctx = ctx
	wantFailure(t, c.set("k", "0"), abi.Busy, naming)
	check(t, c.End(false))
}

func TestNoUpdateIsLost(t *testing.T) {
	const callers, processes, times = 4, 2, 20
	path := newLocation(t)
	store := open(t, path)
	var running sync.WaitGroup
	for range processes {
		child, lines := start(t, strconv.Itoa(times), path)
		lines.Scan()
		running.Go(func() {
			for lines.Scan() {
			}
			if err := child.Wait(); err != nil {
				t.Error(err)
			}
		})
	}
	for range callers {
		running.Go(func() {
			for range times {
				if _, err := increment(store); err != nil {
					t.Error(err)
				}
			}
		})
	}
	testenv.Await(t, running.Wait)
	if got := count(t, store); got != (callers+processes)*times {
		t.Errorf("counted to %d", got)
	}
}

func TestAcknowledgedWritesSurviveAKill(t *testing.T) {
	const rounds, untilKilled = 12, "1000000"
	path := storePath(t)
	for round := range rounds {
		child, lines := start(t, untilKilled, path)
		if !lines.Scan() {
			t.Fatal("the writer did not start")
		}
		last := lines.Text()
		time.Sleep(time.Duration(round) * 700 * time.Microsecond) // to land at different points of a commit
		check(t, child.Process.Kill())
		for lines.Scan() {
			last = lines.Text()
		}
		_ = child.Wait()
		acknowledged, err := strconv.Atoi(last)
		check(t, err)
		if got := count(t, open(t, path)); got != acknowledged && got != acknowledged+1 {
			t.Fatalf("%d was acknowledged, and %d is stored", acknowledged, got)
		}
	}
}

func TestASecondProcessWaitsOrIsBusy(t *testing.T) {
	path := newLocation(t)
	child, lines := start(t, "hold", path)
	if lines.Scan(); lines.Text() != "<nil>" {
		t.Fatalf("the holder says %q", lines.Text())
	}
	store := open(t, path)
	wantBusy(t, store, "t", "another call of this tool is using its stored keys; try again")
	save(t, store, "another", "k", "1")

	waiter := make(chan error)
	go func() {
		_, err := increment(store)
		waiter <- err
	}()
	check(t, child.Process.Kill())
	_ = child.Wait()
	check(t, testenv.Receive(t, waiter))
	if all, err := contents(store, "t"); err != nil || all["n"] != "1" || all["held"] != "" {
		t.Errorf("got %.20v, %v", all, err)
	}
}

// A process of another release shares the store through these very files.
func TestLockFilesKeepTheirNames(t *testing.T) {
	const digestOfT = "e3b98a4da31a127d4bde6e43033f66ba"
	path := storePath(t)
	first := kv.Open(path)
	save(t, first, "t", "k", "1")
	check(t, first.Close())
	for _, name := range []string{"store", "store.next", digestOfT, digestOfT + ".next"} {
		other := flock.New(filepath.Join(path+".locks", name))
		if locked, err := other.TryLock(); !locked {
			t.Fatalf("%s is still held: %v", name, err)
		}
		wantBusy(t, open(t, path), "t", "try again")
		check(t, other.Unlock())
	}
}

func TestAWaitingCallCanGiveUp(t *testing.T) {
	store := open(t, newLocation(t))
	holder := begin(store, "t", 0)
	check(t, holder.set("k", "1"))
	wantBusy(t, store, "t", "try again")
	canceled := begin(store, "t", 0)
	ctx, cancel := context.WithCancel(t.Context())
	canceled.ctx = ctx
	go cancel()
	wantFailure(t, canceled.set("k", "3"), abi.Canceled, "while it waited")
	check(t, holder.End(true))
	wantContents(t, store, "t", "k:1")
}

func TestAnotherProgramThatHoldsTheFileIsNoHang(t *testing.T) {
	path := versionOne().write(t)
	db, err := bolt.Open(path, 0o600, nil)
	check(t, err)
	store := open(t, path)
	wantBusy(t, store, "other", "perhaps by another process")
	check(t, db.Close())
	wantContents(t, store, "other", "count:true")
}
