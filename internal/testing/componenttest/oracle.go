package componenttest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

// Oracle is one component in wasmtime's own component runtime, behind its Python binding.
// Every call gets a new instance. It is not safe for concurrent use.
type Oracle struct {
	process *exec.Cmd
	calls   io.WriteCloser
	answers *json.Decoder
}

// Compiler is one of wasmtime's.
type Compiler string

// Cranelift makes the faster code, and Winch makes it sooner.
const (
	Cranelift Compiler = "cranelift"
	Winch     Compiler = "winch"
)

// Call names an export, and has its arguments as wasmtool takes them.
type Call struct {
	Interface string          `json:"interface"`
	Function  string          `json:"function"`
	With      json.RawMessage `json:"with"`
}

// Answer has a result, an outermost err or a trap. An f32 is written as the f64 that equals it.
type Answer struct {
	Result, Err json.RawMessage
	Trap        string
	// Seconds is the time for the instance and the call, without that for JSON.
	Seconds float64
}

// StartOracle loads the component at path. The caller must close the result.
func StartOracle(ctx context.Context, path string, compiler Compiler) (*Oracle, error) {
	python, err := Interpreter(ctx)
	if err != nil {
		return nil, err
	}
	o := &Oracle{process: exec.CommandContext(ctx, python, testdata("oracle.py"), path, string(compiler))}
	o.process.Stderr = os.Stderr
	if o.calls, err = o.process.StdinPipe(); err != nil {
		return nil, err
	}
	answers, err := o.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	o.answers = json.NewDecoder(answers)
	return o, o.process.Start()
}

// Ask makes a call.
func (o *Oracle) Ask(call Call) (answer Answer, err error) {
	if err = json.NewEncoder(o.calls).Encode(call); err == nil {
		err = o.answers.Decode(&answer)
	}
	if err != nil {
		return answer, fmt.Errorf("asking wasmtime for %s: %w", call.Function, err)
	}
	return answer, nil
}

// Close ends the process.
func (o *Oracle) Close() error { return errors.Join(o.calls.Close(), o.process.Wait()) }
