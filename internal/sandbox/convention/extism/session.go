package extism

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/text"
)

// messageBytes leaves room for the rest of a message.
const messageBytes = 3 << 10

// origin is what start-up left on the host. Sessions share it, and never change it.
type origin struct {
	arena     arena
	variables variables
	held      int64
}

var unstarted origin

type span struct{ address, length uint64 }

type session struct {
	*plugin
	guest  convention.Guest
	origin *origin
	// held is what counts against the memory limit: the most that the arena and
	// the variables have needed since the last reset.
	held      int64
	variables variables // those that changed after start-up
	calling   bool      // as opposed to starting or describing

	arena         arena
	input, output span
	failure       uint64 // the handle of an error's message
	lastReply     httpReply
	stack         [2]uint64
}

func (s *session) Import(n int, stack []uint64) error { return s.imports[n](s, stack) }

func (s *session) Start() error {
	for _, export := range s.setUp {
		s.stack = [2]uint64{}
		if err := s.guest.Invoke(export, s.stack[:len(s.exports[export].Signature.Params)]); err != nil {
			return err
		}
	}
	s.origin = &origin{arena: s.arena, variables: s.variables, held: s.held}
	s.arena, s.variables = arena{}, variables{}
	return nil
}

func (s *session) Save() any { return s.origin }

func (s *session) Restore(state any) {
	s.origin = &unstarted
	if state != nil {
		s.origin = state.(*origin)
	}
	s.held, s.variables = s.origin.held, variables{}
	s.clear()
}

// clear drops what lasts for one run of an export, even in a stateful tool.
func (s *session) clear() {
	s.arena.empty()
	s.input, s.output, s.failure, s.lastReply = span{}, span{}, 0, httpReply{}
}

func (s *session) Describe() (abi.Manifest, error) {
	if p := s.protocol.Load(); p != nil {
		manifest, err := s.describeTools(p)
		if !errors.Is(err, errNotTools) {
			return manifest, err
		}
		s.protocol.Store(nil)
	}
	return s.exportsManifest()
}

func (s *session) Call(operation string, with []byte) (abi.Response, error) {
	s.calling = true
	defer func() { s.calling = false }()
	if s.Storage {
		s.variables = variables{} // another process may have changed the store
	}
	if p := s.protocol.Load(); p != nil {
		return s.callTool(p, operation, with)
	}
	result, failure, err := s.run(operation, convention.PlainInput(with), s.MaxOutput)
	if failure != nil || err != nil {
		return abi.Response{Error: failure}, err
	}
	output, err := convention.PlainOutput(result, s.JSON)
	return abi.Response{Output: output}, err
}

// run calls an export, and returns its output or the failure that it reported.
func (s *session) run(name string, input []byte, maxOutput int64) (output []byte, failure *abi.Error, err error) {
	s.clear()
	defer s.clear()
	if err := s.copyOrigin(); err != nil {
		return nil, nil, err
	}
	if s.input.address, err = s.give(input); err != nil {
		return nil, nil, err
	}
	s.input.length = uint64(len(input))

	export := s.entries[name]
	s.stack[0] = 0
	err = s.guest.Invoke(export, s.stack[:len(s.exports[export].Signature.Results)])
	how, status := "return", int64(int32(s.stack[0]))
	if exit, exited := errors.AsType[*wasi.ExitError](err); exited {
		how, status = "exit", int64(exit.Code)
	} else if err != nil {
		return nil, nil, err
	}
	if status != 0 || s.arena.length(s.failure) > 0 {
		return nil, s.reported(how, status), nil
	}
	if s.output.length > uint64(maxOutput) {
		return nil, nil, abi.Errorf(abi.TooLarge, "the plugin's output is %d bytes; the limit is %s", s.output.length, text.Size(maxOutput))
	}
	output, err = s.copyOut(s.output)
	return output, nil, err
}

// reported words a failure from the plugin's error, or else from what it printed.
func (s *session) reported(how string, status int64) *abi.Error {
	message := make([]byte, min(s.arena.length(s.failure), messageBytes+1))
	s.arena.read(s.failure, message)
	failure := &abi.Error{Message: text.Clip(string(message), messageBytes)}
	if status == 0 {
		return failure
	}
	silent := fmt.Sprintf("the plugin ended with status %d", status)
	if stderr := strings.TrimSpace(s.guest.StandardError()); stderr != "" {
		silent += ": " + text.Tail(stderr, messageBytes)
	}
	failure.Code, failure.Message = abi.Code(fmt.Sprintf("%s_%d", how, status)), cmp.Or(failure.Message, silent)
	return failure
}
