package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"

	"github.com/wasmtool/wasmtool/bench/internal/unlimited"
	"github.com/wasmtool/wasmtool/registry"
)

var background = context.Background()

// sandbox is a registry whose one tool, "bench", is the module under test.
type sandbox struct{ *registry.Registry }

// sandbox keeps every default limit, and sets the one that is off by default.
func (s *suite) sandbox(module string, options registry.Options) sandbox {
	spec := options.Tools["bench"]
	spec.ModuleFile = module
	options.Tools = map[string]registry.ToolSpec{"bench": spec}
	return sandbox{s.registry(options)}
}

func (s *suite) registry(options registry.Options) *registry.Registry {
	options.CacheDir, options.Limits.Fuel = s.path("cache"), 1<<40
	reg := must(registry.New(options))
	s.afterGroup(reg.Close)
	return reg
}

func (b sandbox) call(operation, input, want string) work {
	uses, with := "tool.bench."+operation, []byte(input)
	return expect(want, func() ([]byte, error) {
		output, _, err := b.CallJSON(background, uses, with)
		return output, err
	})
}

// batchLines is how many calls one turn of a batch makes.
const batchLines = 200

// batch calls through a running wasmtool call --batch, and so includes its pipes.
func (s *suite) batch(module, operation, input, want string) work {
	command := exec.Command(s.command(), "call", "--batch", "--module", "bench="+module)
	command.Env = append(os.Environ(), "WASMTOOL_CACHE="+s.path("cache"))
	requests, answers := must(command.StdinPipe()), bufio.NewScanner(must(command.StdoutPipe()))
	check(command.Start())
	s.afterGroup(func() error { return errors.Join(requests.Close(), command.Wait()) })
	// These fit in a pipe's buffer, so they can all be written before any answer is read.
	lines := []byte(strings.Repeat(`{"uses":"tool.bench.`+operation+`","with":`+input+"}\n", batchLines))
	wanted := []byte(want)
	return func() error {
		_, err := requests.Write(lines)
		for n := 0; n < batchLines && err == nil; n++ {
			if !answers.Scan() || !bytes.Contains(answers.Bytes(), wanted) {
				err = fmt.Errorf("the batch answered %.200q", answers.Bytes())
			}
		}
		return err
	}
}

// plainGuest is one instance on wazero alone, which is reused without a reset.
type plainGuest struct{ *unlimited.Guest }

func (s *suite) plain(module string) plainGuest {
	return plainGuest{must(unlimited.Start(background, must(os.ReadFile(module)), s.path("wazero-cache")))}
}

func (g plainGuest) call(operation, input, want string) work {
	return expect(`{"output":`+want+`}`, func() ([]byte, error) { return g.Call(background, operation, input) })
}

// plugin is a module that Extism has compiled, with its timeout on.
type plugin struct {
	suite *suite
	*extism.CompiledPlugin
}

func (s *suite) plugin(module string) plugin {
	manifest := extism.Manifest{Wasm: []extism.Wasm{extism.WasmData{Data: must(os.ReadFile(module))}}, Timeout: 10_000}
	cache := must(wazero.NewCompilationCacheWithDir(s.path("extism-cache")))
	config := extism.PluginConfig{EnableWasi: true, RuntimeConfig: wazero.NewRuntimeConfig().WithCompilationCache(cache)}
	compiled := must(extism.NewCompiledPlugin(background, manifest, config, nil))
	s.afterGroup(func() error { return errors.Join(compiled.Close(background), cache.Close(background)) })
	return plugin{s, compiled}
}

func (p plugin) instance() *extism.Plugin {
	return must(p.Instance(background, extism.PluginInstanceConfig{}))
}

// fresh makes an instance for each call, which is how Extism isolates calls.
func (p plugin) fresh(export, input, want string) work {
	data := []byte(input)
	return expect(want, func() ([]byte, error) {
		instance := p.instance()
		_, output, err := instance.Call(export, data)
		return output, errors.Join(err, instance.Close(background))
	})
}

// reused keeps one instance, so that each call sees what the last one left.
func (p plugin) reused(export, input, want string) work {
	instance, data := p.instance(), []byte(input)
	p.suite.afterGroup(func() error { return instance.Close(background) })
	return expect(want, func() ([]byte, error) {
		_, output, err := instance.Call(export, data)
		return output, err
	})
}
