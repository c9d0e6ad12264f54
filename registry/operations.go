package registry

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/schema"
	"github.com/wasmtool/wasmtool/runtime"
)

const maxOperationName = 128 // bytes, as in a manifest

// OperationSpec is the host's word on one operation. What it leaves unset stays
// as the module says. Later releases may add fields.
type OperationSpec struct {
	// Description replaces the module's.
	Description string
	// InputSchema and OutputSchema replace the module's JSON Schemas.
	InputSchema, OutputSchema json.RawMessage
	// ReadOnly says whether the operation changes nothing. Unlike a module's own
	// claim it is trusted, and decides [Operation.Reach].
	ReadOnly *bool
	// Hidden leaves the operation out of lists, and makes a call of it
	// [abi.UnknownOperation].
	Hidden bool
	// Approve lets each call run only after an [Approver] has agreed to it.
	Approve bool

	// The rest is for a WASI command. In Args, Stdin and the contents of Files,
	// {name} stands for the value of that argument. The operation answers
	// {exitCode, stdout, stderr, files}.

	// Args follow [ToolSpec.Args]. Each stays one argument, and is left out if a
	// value in it is absent. A value that would begin one with "-" is
	// [abi.InvalidInput], unless the schema lists it or "--" came before.
	Args []string
	// Stdin is the standard input.
	Stdin string
	// Files are written before the run, by path. Collect lists those that are read
	// after it. Both lie in /tmp, and need [Grants.Tmp].
	Files   map[string]string
	Collect []string
	// OKExit lists the exit statuses that are no failure. By default that is 0.
	OKExit []int
	// Parse is "json" to read standard output as JSON. By default it is "text".
	Parse string
}

func (s *OperationSpec) check(name, toolType string) error {
	if name == "" || len(name) > maxOperationName || strings.ContainsFunc(name, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return fmt.Errorf("a name has 1 to %d bytes, and no space or control character", maxOperationName)
	}
	if toolType == TypeMock && len(s.Args)+len(s.Stdin)+len(s.Files)+len(s.Collect)+len(s.OKExit)+len(s.Parse) > 0 {
		return fmt.Errorf("a %s tool runs no command; remove args, stdin, files, collect, okExit and parse", toolType)
	}
	return cmp.Or(checkSchema("inputSchema", s.InputSchema), checkSchema("outputSchema", s.OutputSchema))
}

func checkSchema(key string, raw []byte) error {
	if len(raw) == 0 {
		return nil
	}
	if !json.Valid(raw) || !jsonscan.IsObject(raw) {
		return fmt.Errorf("its %s is not a JSON object", key)
	}
	if _, err := schema.Compile(raw); err != nil {
		return fmt.Errorf("its %s is unusable: %w", key, err)
	}
	return nil
}

// cloneOperations copies what is read after [New] has returned. The runtime makes
// its own copy of a command's settings.
func cloneOperations(specs map[string]OperationSpec) map[string]OperationSpec {
	specs = maps.Clone(specs)
	for name, s := range specs {
		s.InputSchema, s.OutputSchema = bytes.Clone(s.InputSchema), bytes.Clone(s.OutputSchema)
		if s.ReadOnly != nil {
			s.ReadOnly = new(*s.ReadOnly)
		}
		specs[name] = s
	}
	return specs
}

// commandsOf gives the runtime every entry, since only the module shows whether it is a command.
func commandsOf(specs map[string]OperationSpec) map[string]runtime.Command {
	commands := make(map[string]runtime.Command, len(specs))
	for name, s := range specs {
		commands[name] = runtime.Command{
			InputSchema: s.InputSchema, Args: s.Args, Stdin: s.Stdin, Files: s.Files, Collect: s.Collect, OKExit: s.OKExit, Parse: s.Parse,
		}
	}
	return commands
}

// newModule lays the host's word over the operations that a tool declares. An
// entry for one that is not there is an error: were it a misspelt name, the
// operation that the host meant to hide would stay open.
func (t *tool) newModule(info *runtime.Info, declared []abi.Operation) (*module, error) {
	m := &module{info: info, operations: make(map[string]*operation, len(declared))}
	names := make([]string, len(declared))
	for i, op := range declared {
		names[i] = op.Name
		if own := t.spec.Operations[op.Name]; !own.Hidden {
			corrected := own.correct(op)
			m.offered = append(m.offered, corrected)
			m.operations[op.Name] = &operation{Operation: corrected, lenient: info != nil && info.Convention == "extism" && len(own.InputSchema) == 0}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.spec.Operations)) {
		if !slices.Contains(names, name) {
			return nil, abi.Errorf(abi.InvalidModule, "the tool's settings name the operation %s, which its module does not have%s", quote(name), alternatives(name, names))
		}
	}
	return m, nil
}

func (s *OperationSpec) correct(op abi.Operation) abi.Operation {
	op.Description = cmp.Or(s.Description, op.Description)
	if len(s.InputSchema) > 0 {
		op.InputSchema = s.InputSchema
	}
	if len(s.OutputSchema) > 0 {
		op.OutputSchema = s.OutputSchema
	}
	if s.ReadOnly != nil {
		op.ReadOnly = *s.ReadOnly
	}
	return op
}

// mockModule holds the operations that the host has described for a mock.
func (t *tool) mockModule() (*module, error) {
	var declared []abi.Operation
	for _, name := range slices.Sorted(maps.Keys(t.spec.Operations)) {
		declared = append(declared, abi.Operation{Name: name})
	}
	return t.newModule(nil, declared)
}

// operationReach is the tool's reach, unless the host has said whether the operation writes.
func (t *tool) operationReach(name string, reach Reach) Reach {
	if readOnly := t.spec.Operations[name].ReadOnly; readOnly != nil {
		reach.Writes = !*readOnly
	}
	return reach
}
