package wasm

import (
	"fmt"
	"unicode/utf8"
)

const functionNames = 1 // the subsection of the name section

// parseCustom keeps the function names and drops everything else, so that no
// engine ever reads a custom section. A broken name section is ignored, as the
// specification asks.
func (m *Module) parseCustom(r *reader) {
	name := r.sized().data
	if !utf8.Valid(name) {
		r.fail("a name is not UTF-8")
	}
	if string(name) == "name" {
		m.names, _ = findFunctionNames(*r)
	}
	r.pos = len(r.data)
}

func findFunctionNames(r reader) (_ []byte, err error) {
	defer catch(&err)
	for r.left() > 0 {
		if id, content := r.byte(), r.sized(); id == functionNames {
			return content.data, nil
		}
	}
	return nil, nil
}

// lookupName runs for each frame of a trap, after the call's time, so its work is bounded.
func lookupName(names []byte, function uint32) (_ string, err error) {
	defer catch(&err)
	r := reader{data: names}
	for range min(r.u32(), maxImports+maxFunctions) {
		if index, name := r.u32(), r.sized(); index == function {
			return string(name.data[:min(len(name.data), maxNameBytes)]), nil
		}
	}
	return "", nil
}

// FunctionName names a function of the rewritten module as its author knows it:
// by the name section, else by its original index. Functions that the rewriter
// added have no name. The name is the guest's text, of any content.
func (p *Program) FunctionName(function uint32) (string, bool) {
	if function < uint32(len(p.Imports)+hookCount) {
		return "", false
	}
	original := function - hookCount
	if original >= p.Functions {
		return "", false
	}
	if name, _ := lookupName(p.Names, original); name != "" {
		return name, true
	}
	return fmt.Sprintf("function %d", original), true
}
