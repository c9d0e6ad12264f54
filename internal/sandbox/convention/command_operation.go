package convention

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/suggest"
)

// CommandSpec is the host's word on how a call becomes one run of a command.
// runtime.Command documents its fields.
type CommandSpec struct {
	InputSchema []byte
	Args        []string
	Stdin       string
	Files       map[string]string
	Collect     []string
	OKExit      []int
	Parse       string
}

// CommandOperation is a [CommandSpec] that has been checked. It does not change.
type CommandOperation struct {
	// forCommand is set if it has any setting that only a command can use.
	forCommand bool
	ownSchema  []byte              // nil if the host gave none
	names      []string            // of the arguments that its templates use
	listed     map[string][]string // see listedValues

	optionsEnded bool // the tool's own arguments hold "--"
	args         []template
	stdin        template
	files        []inputFile
	collect      []string
	okExit       []int
	parseJSON    bool
}

type inputFile struct {
	path    string
	content template
}

// NewCommandOperation checks a spec for a tool that has these arguments of its
// own, and the tmp grant or not.
func NewCommandOperation(spec CommandSpec, toolArgs []string, tmp bool) (*CommandOperation, error) {
	o := &CommandOperation{
		forCommand:   len(spec.Args)+len(spec.Stdin)+len(spec.Files)+len(spec.Collect)+len(spec.OKExit)+len(spec.Parse) > 0,
		optionsEnded: slices.Contains(toolArgs, "--"),
		collect:      slices.Compact(slices.Sorted(slices.Values(spec.Collect))),
		okExit:       slices.Clone(spec.OKExit),
		parseJSON:    spec.Parse == "json",
	}
	if err := spec.check(); err != nil {
		return nil, err
	}
	if len(o.okExit) == 0 {
		o.okExit = []int{0}
	}
	if len(spec.InputSchema) > 0 {
		o.ownSchema = slices.Clone(spec.InputSchema)
		o.listed = listedValues(o.ownSchema)
	}
	if err := o.checkPaths(spec, tmp); err != nil {
		return nil, err
	}
	o.stdin = o.parse(spec.Stdin)
	for _, arg := range spec.Args {
		o.args = append(o.args, o.parse(arg))
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Files)) {
		o.files = append(o.files, inputFile{name, o.parse(spec.Files[name])})
	}
	if o.ownSchema == nil {
		return o, nil
	}
	for _, name := range o.names {
		if _, declared := o.listed[name]; !declared {
			hint := suggest.Hint(name, slices.Sorted(maps.Keys(o.listed)))
			if hint == "" {
				hint = fmt.Sprintf("; declare it there, or write {{%s}} for that text itself", name)
			}
			return nil, fmt.Errorf("{%s} is not among the properties of its inputSchema%s", name, hint)
		}
	}
	return o, nil
}

func (o *CommandOperation) parse(source string) template {
	t := parseTemplate(source, o.listed)
	for _, p := range t {
		if p.name != "" && !slices.Contains(o.names, p.name) {
			o.names = append(o.names, p.name)
		}
	}
	return t
}

func (s *CommandSpec) check() error {
	switch {
	case len(s.InputSchema) > 0 && (jsonscan.Check(s.InputSchema, ManifestLimits) != nil || !jsonscan.IsObject(s.InputSchema)):
		return errors.New("its inputSchema is not a JSON object")
	case s.Parse != "" && s.Parse != "text" && s.Parse != "json":
		return fmt.Errorf("parse is %q; write text or json", s.Parse)
	case strings.Contains(strings.Join(s.Args, ""), "\x00"):
		return errors.New("an argument holds a NUL byte, which WASI cannot pass")
	case slices.ContainsFunc(s.OKExit, func(status int) bool { return status < 0 }):
		return errors.New("okExit holds a negative number, which is no exit status")
	}
	return nil
}

// checkPaths keeps files in /tmp. In any other directory, two calls would overwrite
// and read each other's.
func (o *CommandOperation) checkPaths(s CommandSpec, tmp bool) error {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(s.Files)), s.Collect) {
		switch {
		case !strings.HasPrefix(name, wasi.TmpDir+"/") || path.Clean(name) != name:
			return fmt.Errorf("the file %q is not a plain path in /tmp; write it like /tmp/in.txt", name)
		case slices.ContainsFunc(parseTemplate(name, o.listed), func(p piece) bool { return p.name != "" }):
			return fmt.Errorf("the path %q cannot depend on an argument; give the file a fixed name", name)
		case !tmp:
			return fmt.Errorf("the file %q needs the tmp grant; add grants: {tmp: true}", name)
		}
	}
	return nil
}

// ForCommand reports whether the operation has a setting that only a command can use.
func (o *CommandOperation) ForCommand() bool { return o.forCommand }

// isPlain is true of an entry that only corrects what is said of the built-in operation.
func (o *CommandOperation) isPlain(name string) bool { return name == plainOperation && !o.forCommand }

func (o *CommandOperation) schema(name string) []byte {
	switch {
	case o.ownSchema != nil:
		return o.ownSchema
	case o.isPlain(name):
		return []byte(PlainSchema)
	}
	return inferredSchema(o.names)
}

// standardInput gives the command all the arguments if they have no other way to it.
func (o *CommandOperation) standardInput(with []byte, given values) []byte {
	if len(o.listed) > 0 && len(o.names) == 0 && o.stdin == nil {
		return PlainInput(with)
	}
	text, _ := o.stdin.expand(given)
	return []byte(text)
}
