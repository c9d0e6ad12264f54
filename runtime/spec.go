package runtime

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/modulefile"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
)

// Spec is a module with its limits and all that it is granted.
type Spec struct {
	// Name identifies the tool to host functions and in errors.
	Name string
	// Module is the binary, which must not change afterwards. ModuleFile is read
	// instead, on first use, if Module is nil.
	Module     []byte
	ModuleFile string
	// SHA256, in hexadecimal, refuses any other binary.
	SHA256 string
	Limits Limits

	// Functions are the host functions that the guest may use, beside log.write
	// and progress.report.
	Functions capability.Set
	// Env holds the guest's environment variables; it sees no others.
	Env map[string]string
	// Mounts are the directories and files that the guest can open.
	Mounts []Mount
	// Tmp gives each call an empty /tmp of its own, in memory. Its content counts
	// against Limits.Memory and Limits.FileWrite.
	Tmp bool
	// Args follow the program's name in a WASI command's arguments.
	Args []string
	// Commands, if there are any, are a WASI command's operations in place of "run".
	Commands map[string]Command
	// Config is what an Extism plugin reads as its configuration.
	Config map[string]string
	// Stateful keeps one instance, with its memory, from call to call. Calls take
	// turns, and it is reset after any that fails.
	Stateful bool

	commands map[string]*convention.CommandOperation // Commands, once validated
	payload  wasm.Payload                            // the module's, once it is read
}

// Mount grants a directory or a single file.
type Mount struct {
	Path  string // on the host
	As    string // the absolute path at which the guest sees it
	Write bool   // lets the guest change it too
}

// validated checks the spec and returns a copy that the caller cannot change.
func (s Spec) validated() (_ Spec, err error) {
	if (s.Module == nil) == (s.ModuleFile == "") {
		return s, errors.New("it needs either a module or a module file")
	}
	s.SHA256 = strings.TrimPrefix(strings.ToLower(s.SHA256), "sha256:")
	if pin, err := hex.DecodeString(s.SHA256); err != nil || (len(pin) != 0 && len(pin) != sha256.Size) {
		return s, fmt.Errorf("its sha256 is %q, which is not 64 hexadecimal digits", s.SHA256)
	}
	for name, function := range s.Functions {
		if _, builtIn := alwaysGranted[name]; builtIn || function == nil || !convention.IsHostFunction(name) {
			return s, fmt.Errorf("%q is not a host function that can be granted; the name of your own begins with %q", name, convention.EmbedderPrefix)
		}
	}
	for name, value := range s.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return s, fmt.Errorf("the variable %q has no name, an = in its name, or a NUL", name)
		}
	}
	if s.commands, err = s.checkedCommands(); err != nil {
		return s, err
	}
	s.Functions, s.Env, s.Config = maps.Clone(s.Functions), maps.Clone(s.Env), maps.Clone(s.Config)
	s.Mounts, s.Args = slices.Clone(s.Mounts), slices.Clone(s.Args)
	s.Limits, err = s.Limits.validated()
	return s, err
}

// grantsWASI reports whether start-up could see anything that was granted.
func (s *Spec) grantsWASI() bool { return len(s.Env)+len(s.Mounts)+len(s.Args) > 0 || s.Tmp }

func (s *Spec) openWorld() (*wasi.World, error) {
	config := wasi.Config{
		Args:         append([]string{s.Name}, s.Args...),
		Tmp:          s.Tmp,
		MaxOpenFiles: s.Limits.OpenFiles, MaxWriteBytes: s.Limits.FileWrite,
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		config.Env = append(config.Env, name+"="+s.Env[name])
	}
	for _, mount := range s.Mounts {
		config.Mounts = append(config.Mounts, wasi.Mount(mount))
	}
	return wasi.Open(config)
}

// binary returns the module and its digest, once both pass the spec's limit and pin.
func (s *Spec) binary() (binary []byte, digest [sha256.Size]byte, err error) {
	if binary = s.Module; binary == nil {
		binary, err = modulefile.Read(s.ModuleFile, s.Limits.Module)
	} else {
		err = modulefile.CheckSize(int64(len(binary)), s.Limits.Module)
	}
	if err != nil {
		return nil, digest, err
	}
	digest = sha256.Sum256(binary)
	if got := hex.EncodeToString(digest[:]); s.SHA256 != "" && got != s.SHA256 {
		return nil, digest, abi.Errorf(abi.InvalidModule, "its sha256 is %s, not the pinned %s; check the file, or update the pin", got, s.SHA256)
	}
	return binary, digest, nil
}
