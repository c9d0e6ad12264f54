package convention

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// template is text in which {name} stands for the value of that argument.
type template []piece

// piece is the name of an argument, or else literal text.
type piece struct{ name, text string }

var (
	// placeholder matches {name}, and {{name}}, which stands for the text {name}.
	placeholder = regexp.MustCompile(`\{\{[^{}]+\}\}|\{[^{}]+\}`)
	// word matches what is taken for a name even if no schema declares it.
	word = regexp.MustCompile(`^[\pL_][\pL\pN_.-]*$`)
)

// parseTemplate leaves braces literal unless they hold a word or a declared name,
// such as $top, so JSON and most scripts need no escapes.
func parseTemplate(source string, declared map[string][]string) (t template) {
	done := 0
	for _, match := range placeholder.FindAllStringIndex(source, -1) {
		name := strings.Trim(source[match[0]:match[1]], "{}")
		if _, ok := declared[name]; !ok && !word.MatchString(name) {
			continue
		}
		if match[0] > done {
			t = append(t, piece{text: source[done:match[0]]})
		}
		if inner := source[match[0]+1 : match[1]-1]; inner[0] == '{' {
			t = append(t, piece{text: inner})
		} else {
			t = append(t, piece{name: inner})
		}
		done = match[1]
	}
	if done < len(source) {
		t = append(t, piece{text: source[done:]})
	}
	return t
}

// values holds a call's arguments as text: a string as it is, and anything else
// as JSON. One that is null is absent.
type values map[string]string

func valuesOf(with []byte) values {
	all := values{}
	for name, raw := range jsonscan.Members(with) {
		if !isNull(raw) {
			all[string(name)] = valueText(raw)
		}
	}
	return all
}

func valueText(raw []byte) string {
	if text, ok := jsonscan.String(raw); ok {
		return text
	}
	return string(raw)
}

// expand puts in nothing for a value that is absent, and reports whether all were there.
func (t template) expand(given values) (_ string, complete bool) {
	var out strings.Builder
	complete = true
	for _, p := range t {
		text, present := p.text, true
		if p.name != "" {
			text, present = given[p.name]
		}
		out.WriteString(text)
		complete = complete && present
	}
	return out.String(), complete
}

// commandLine expands the arguments, each into one or none.
func (o *CommandOperation) commandLine(given values) (args []string, _ error) {
	optionsEnded := o.optionsEnded
	for _, t := range o.args {
		arg, complete := t.expand(given)
		if !complete {
			continue
		}
		if i := slices.IndexFunc(t, func(p piece) bool { return strings.Contains(given[p.name], "\x00") }); i >= 0 {
			return nil, abi.Errorf(abi.InvalidInput, "the value of %q holds a NUL character, which a command line cannot carry", t[i].name)
		}
		if !optionsEnded && strings.HasPrefix(arg, "-") {
			if err := o.checkDash(t, given); err != nil {
				return nil, abi.Errorf(abi.InvalidInput, "%v, so the command would take it for an option; begin it in another way, such as ./ for a path", err)
			}
		}
		// Only the host can end the options.
		optionsEnded = optionsEnded || len(t) == 1 && t[0].text == "--"
		args = append(args, arg)
	}
	return args, nil
}

// checkDash refuses an argument that begins with a dash by the caller's choice:
// through a value that begins so, or an empty one that a dash follows.
func (o *CommandOperation) checkDash(t template, given values) error {
	for _, p := range t {
		value := given[p.name]
		switch listed := slices.Contains(o.listed[p.name], value); {
		case p.name == "", listed && value != "":
			return nil
		case !listed:
			return fmt.Errorf("the value of %q would make an argument begin with -", p.name)
		}
	}
	return nil
}
