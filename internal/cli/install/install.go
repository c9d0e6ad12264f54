// Package install is the work of wasmtool add and wasmtool update, which alone write
// a config's lock.
//
// Both go in two stages. First a [Project] fetches and vets modules in memory, and
// gives each as a [Candidate], which the user is shown. Only then are the store, the
// lock and the config written, in that order and each in one step. So a failure in the
// first stage changes nothing, and a kill in the second leaves a config that runs.
package install

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/cli/inspect"
	"github.com/wasmtool/wasmtool/internal/config"
	"github.com/wasmtool/wasmtool/internal/config/lockfile"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/origin"
	"github.com/wasmtool/wasmtool/internal/remote"
	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/registry"
)

// Project is a config and its lock, as they were when they were read.
type Project struct {
	ConfigFile string
	Config     *config.Config
	Lock       lockfile.Lock
	content    []byte // of the config; nil if there is none yet
}

// Open reads a config and its lock. A config that does not exist is empty if mayCreate is set.
func Open(configFile string, mayCreate bool) (p *Project, err error) {
	p = &Project{ConfigFile: configFile, Config: &config.Config{}}
	if _, err := os.Stat(configFile); !mayCreate || !errors.Is(err, fs.ErrNotExist) {
		if p.Config, err = config.Load(configFile); err != nil {
			return nil, err
		}
		if p.content, err = os.ReadFile(configFile); err != nil {
			return nil, err
		}
	}
	p.Lock, err = lockfile.Read(lockfile.Path(configFile))
	return p, err
}

// Candidate is a module that has been fetched, verified and started, but not yet accepted.
type Candidate struct {
	Name   string
	Entry  lockfile.Entry
	Report *inspect.Report
	tool   config.Tool
	binary []byte
}

// Vetter holds what it takes to make a candidate.
type Vetter struct {
	Client *remote.Client
	// Base gives its engine and compile cache to the trial of each module.
	Base *registry.Registry
}

// NewTool vets a module for a tool that the config does not have yet.
func (p *Project) NewTool(ctx context.Context, v Vetter, name string, source origin.Source, signer origin.Signer) (*Candidate, error) {
	if err := p.checkNewName(name); err != nil {
		return nil, err
	}
	return p.vet(ctx, v, name, config.Tool{Source: source, Signer: signer})
}

func (p *Project) checkNewName(name string) error {
	if _, taken := p.Config.Tools[name]; taken && !rule.IsBuiltIn(name) {
		return fmt.Errorf("%s already has a tool named %q; choose another name, or change its module there and run wasmtool update", p.ConfigFile, name)
	}
	return rule.ToolName(name)
}

// Latest vets what the source of one of the config's remote tools holds now.
func (p *Project) Latest(ctx context.Context, v Vetter, name string) (*Candidate, error) {
	return p.vet(ctx, v, name, p.Config.Tools[name])
}

func (p *Project) vet(ctx context.Context, v Vetter, name string, tool config.Tool) (*Candidate, error) {
	module, err := v.Client.Pull(ctx, tool.Source, tool.Signer, p.Config.ModuleLimit(&tool))
	if err != nil {
		return nil, err
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(module.Binary)); tool.SHA256 != "" && got != tool.SHA256 {
		return nil, abi.Errorf(abi.InvalidModule, "%s has the wrong digest: its sha256 is %s, not the config's %s; if the change is expected, correct or remove sha256", tool.Source, got, tool.SHA256)
	}
	// A plugin may describe itself by its config, so it gets that, as it will when it runs.
	spec := registry.ToolSpec{Module: module.Binary, Limits: tool.Limits, Config: tool.Config}
	report := inspect.Fetched(ctx, v.Base, tool.Source.String(), name, spec, p.Config.Limits)
	if report.Error != nil {
		return nil, abi.Errorf(report.Error.Code, "%s: %s", tool.Source, report.Error.Message)
	}
	entry := lockfile.Entry{
		Source: tool.Source.Text(), Digest: module.Digest, SHA256: report.SHA256, Signer: module.Signature,
		Convention: report.Convention, Imports: append([]string{}, report.Imports...), Reach: report.Grantable(),
		HostDescribed: report.HostDescribed(),
	}
	entry.Manifest, err = jsonscan.AppendValue(nil, report.Manifest())
	return &Candidate{Name: name, Entry: entry, Report: report, tool: tool, binary: module.Binary}, err
}

// withEntry returns the config's content with a candidate's entry added.
func (p *Project) withEntry(c *Candidate) ([]byte, error) {
	if err := p.checkNewName(c.Name); err != nil {
		return nil, err
	}
	dir, signer := filepath.Dir(p.ConfigFile), c.tool.Signer
	if signer.KeyFile != "" {
		signer.KeyFile = pathFrom(dir, signer.KeyFile)
	}
	entry := newEntry{name: c.Name, source: c.Entry.Source, signer: signer, comments: c.Report.Settings()}
	content, err := entry.addTo(p.content)
	if err == nil {
		_, err = config.Parse(bytes.NewReader(content), dir)
	}
	if err != nil {
		return nil, fmt.Errorf("the entry cannot be added to %s (%w); write it by hand, and run wasmtool update", p.ConfigFile, err)
	}
	return content, nil
}

// pathFrom rewrites a path for a config in dir. It is relative, so that it holds on a
// teammate's machine, unless it was given in full and leads out of dir.
func pathFrom(dir, path string) string {
	fullDir, _ := filepath.Abs(dir) // after a failure, Rel fails too
	full, _ := filepath.Abs(path)
	relative, err := filepath.Rel(fullDir, full)
	if err != nil || filepath.IsAbs(path) && !filepath.IsLocal(relative) {
		return full
	}
	return filepath.ToSlash(relative)
}
