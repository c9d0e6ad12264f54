package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/registry"
)

func hostRows(s *suite) {
	processRow(s)
	coresRow(s)
	timeoutRow(s)
	if runtime.GOOS == "linux" {
		idleRow(s)
	}
}

func processRow(s *suite) {
	tool, bare := s.goGuest("tool"), s.build("bare", ".", []string{"CGO_ENABLED=0"}, "./bare")
	// A cold process gets a new cache, which it must fill.
	process := func(cold bool, command func(cache string) *exec.Cmd) work {
		return func() error {
			cache := s.path("process-cache")
			if cold {
				cache = must(os.MkdirTemp(s.dir, "cold"))
				s.afterGroup(func() error { return os.RemoveAll(cache) })
			}
			output, err := run(command(cache))
			if err == nil && !bytes.Contains(output, []byte(echoed)) {
				err = fmt.Errorf("a process printed %s", output)
			}
			return err
		}
	}
	program := s.command()
	ours := func(cache string) *exec.Cmd {
		command := exec.Command(program, "call", "tool.bench.echo", message, "--module", "bench="+tool)
		command.Env = append(os.Environ(), "WASMTOOL_CACHE="+cache)
		return command
	}
	plain := func(cache string) *exec.Cmd { return exec.Command(bare, tool, cache, "echo", message) }
	f := race(process(false, ours), process(false, plain))
	s.add(row{"`wasmtool call` as a process, cache warm", "A plain wazero program", f[0], f[1], "A command's start, cache warm"})

	var seconds [2][][]float64
	for range 5 { // each takes seconds, too long for a race
		for n, do := range []work{process(true, ours), process(true, plain)} {
			seconds[n] = append(seconds[n], timeTurn(do))
		}
	}
	s.add(row{work: "The same, cold", beside: "A plain wazero program", ours: summarise(seconds[0], showTime), peer: summarise(seconds[1], showTime)})
}

func coresRow(s *suite) {
	echo := s.sandbox(s.goGuest("tool"), registry.Options{}).call("echo", message, echoed)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	check(echo())
	timePerCall(2, echo)
	samples := [2][][]float64{make([][]float64, rounds), make([][]float64, rounds)}
	for turn := range rounds * turns {
		for n := range samples {
			runtime.GOMAXPROCS(n + 1)
			samples[n][turn/turns] = append(samples[n][turn/turns], timePerCall(n+1, echo))
		}
	}
	s.add(row{work: "Time for each echo, two cores busy", beside: "One core",
		ours: summarise(samples[1], showTime), peer: summarise(samples[0], showTime)})
}

func timePerCall(callers int, do work) float64 {
	var calls atomic.Int64
	var group sync.WaitGroup
	began := time.Now()
	for range callers {
		group.Go(func() {
			made := int64(0)
			for ; time.Since(began) < 2*turnTime; made++ {
				check(do())
			}
			calls.Add(made)
		})
	}
	group.Wait()
	return time.Since(began).Seconds() / float64(calls.Load())
}

func timeoutRow(s *suite) {
	const limit = 100 * time.Millisecond
	ours := s.sandbox(s.goGuest("tool"), registry.Options{Limits: registry.Limits{Timeout: limit}})
	must(ours.Describe(background, "bench"))
	late := make([][]float64, rounds)
	for n := range rounds * 25 {
		began := time.Now()
		if _, _, err := ours.CallJSON(background, "tool.bench.spin", nil); !errors.Is(err, abi.Timeout) {
			check(fmt.Errorf("the spinning guest ended with: %w", err))
		}
		late[n%rounds] = append(late[n%rounds], (time.Since(began) - limit).Seconds())
	}
	s.add(row{work: "Overrun of a 100 ms timeout by a spinning guest", ours: summarise(late, showTime)})
}

const idleInstances = 48

func idleRow(s *suite) {
	tool, peer := s.goGuest("tool"), s.goGuest("plugin")
	s.add(row{work: "Resident memory of each further idle instance", beside: "Extism",
		ours: repeat(3, showBytes, func() float64 { return inChild("idle-ours", tool)[0] }),
		peer: repeat(3, showBytes, func() float64 { return inChild("idle-extism", peer)[0] }), chart: "Memory of an idle instance"})
}

func resident() float64 {
	debug.FreeOSMemory()
	return processMemory(os.Getpid(), "VmRSS")
}

// idleInstancesChild has many calls wait for each other, which leaves as many instances.
func idleInstancesChild(args []string) {
	ours := newSuite().sandbox(args[0], registry.Options{})
	check(ours.call("echo", message, echoed)())
	before := resident()
	var arrived, done sync.WaitGroup
	arrived.Add(1 + idleInstances)
	for range 1 + idleInstances {
		done.Go(func() {
			must(ours.Do(background, registry.Request{Uses: "tool.bench.pause", With: []byte(message), OnEvent: func(e registry.Event) {
				if e.Message == "waiting" {
					arrived.Done()
					arrived.Wait()
				}
			}}))
		})
	}
	done.Wait()
	fmt.Println((resident() - before) / idleInstances)
	runtime.KeepAlive(ours)
}

func idlePluginsChild(args []string) {
	peer := newSuite().plugin(args[0])
	check(peer.reused("echo", message, echoed)())
	before := resident()
	for range idleInstances {
		check(peer.reused("echo", message, echoed)())
	}
	fmt.Println((resident() - before) / idleInstances)
	runtime.KeepAlive(peer)
}
