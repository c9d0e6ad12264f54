package wasip2

import (
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// fieldOverhead is about what the host spends on a header beside its bytes.
const fieldOverhead = 64

// The cases of header-error.
var (
	invalidSyntax = failure(wit.Case{Index: 0})
	immutable     = failure(wit.Case{Index: 2})
)

type field struct{ name, value string }

// fields is a list of headers. Its size counts against the guest's memory until it is dropped.
type fields struct {
	entries []field
	size    int64
	frozen  bool
}

// Drop implements Dropper.
func (f *fields) Drop(h *Host) error { return h.release(f.size) }

// Copy implements Copier.
func (f *fields) Copy() wit.Value {
	return &fields{entries: slices.Clone(f.entries), size: f.size, frozen: f.frozen}
}

func sizeOf(entries ...field) (size int64) {
	for _, entry := range entries {
		size += fieldOverhead + int64(len(entry.name)+len(entry.value))
	}
	return size
}

func (f *fields) add(h *Host, entries ...field) error {
	size := sizeOf(entries...)
	if err := h.Guest.Charge(size); err != nil {
		return err
	}
	if err := h.hold(size, "its HTTP headers"); err != nil {
		return err
	}
	f.entries, f.size = append(f.entries, entries...), f.size+size
	return nil
}

func (f *fields) remove(h *Host, name string) error {
	before := f.size
	f.entries = slices.DeleteFunc(f.entries, func(entry field) bool { return strings.EqualFold(entry.name, name) })
	f.size = sizeOf(f.entries...)
	return h.release(before - f.size)
}

func valuesOf(entries []field, name string) (values []wit.Value) {
	for _, entry := range entries {
		if strings.EqualFold(entry.name, name) {
			values = append(values, []byte(entry.value))
		}
	}
	return values
}

func newFields(h *Host, entries []field, frozen bool) (wit.Value, error) {
	f := &fields{frozen: frozen}
	return f, f.add(h, entries...)
}

// isToken reports whether text may name a header or a method.
func isToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r) })
}

func isInvalidValue(value wit.Value) bool {
	return slices.ContainsFunc(value.([]byte), func(c byte) bool { return c < ' ' && c != '\t' || c == 0x7f })
}

// onFields pays for a method that may look at every header. Its args leave the fields out.
func onFields(method func(h *Host, f *fields, args []wit.Value) (wit.Value, error)) call {
	return func(h *Host, args []wit.Value) (wit.Value, error) {
		f := args[0].(*fields)
		if err := h.Guest.Charge(f.size); err != nil {
			return nil, err
		}
		return method(h, f, args[1:])
	}
}

// change gives a header more values, or with replace only those. No header is forbidden
// here: the HTTP grant drops or refuses those that are the host's to set.
func (f *fields) change(h *Host, name wit.Value, replace bool, values ...wit.Value) (wit.Value, error) {
	entries := make([]field, len(values))
	for n, value := range values {
		entries[n] = field{name.(string), string(value.([]byte))}
	}
	switch {
	case f.frozen:
		return immutable, nil
	case !isToken(name.(string)), slices.ContainsFunc(values, isInvalidValue):
		return invalidSyntax, nil
	case replace:
		if err := f.remove(h, name.(string)); err != nil {
			return nil, err
		}
	}
	return done, f.add(h, entries...)
}

func fieldsFromList(h *Host, args []wit.Value) (wit.Value, error) {
	var entries []field
	for _, item := range args[0].([]wit.Value) {
		pair := item.([]wit.Value)
		entry := field{pair[0].(string), string(pair[1].([]byte))}
		if !isToken(entry.name) || isInvalidValue(pair[1]) {
			return invalidSyntax, nil
		}
		entries = append(entries, entry)
	}
	f, err := newFields(h, entries, false)
	return success(f), err
}

func fieldsCalls() Calls {
	return Calls{
		"[constructor]fields() -> fields": func(h *Host, _ []wit.Value) (wit.Value, error) { return newFields(h, nil, false) },
		"[static]fields.from-list(entries: list<tuple<string, list<u8>>>) -> result<fields, header-error>": fieldsFromList,
		"fields.get(name: string) -> list<list<u8>>": onFields(func(_ *Host, f *fields, args []wit.Value) (wit.Value, error) {
			return valuesOf(f.entries, args[0].(string)), nil
		}),
		"fields.has(name: string) -> bool": onFields(func(_ *Host, f *fields, args []wit.Value) (wit.Value, error) {
			return valuesOf(f.entries, args[0].(string)) != nil, nil
		}),
		"fields.set(name: string, value: list<list<u8>>) -> result<_, header-error>": onFields(func(h *Host, f *fields, args []wit.Value) (wit.Value, error) {
			return f.change(h, args[0], true, args[1].([]wit.Value)...)
		}),
		"fields.delete(name: string) -> result<_, header-error>": onFields(func(h *Host, f *fields, args []wit.Value) (wit.Value, error) {
			return f.change(h, args[0], true)
		}),
		"fields.append(name: string, value: list<u8>) -> result<_, header-error>": func(h *Host, args []wit.Value) (wit.Value, error) {
			return args[0].(*fields).change(h, args[1], false, args[2])
		},
		"fields.entries() -> list<tuple<string, list<u8>>>": onFields(func(_ *Host, f *fields, _ []wit.Value) (wit.Value, error) {
			pairs := make([]wit.Value, len(f.entries))
			for n, entry := range f.entries {
				pairs[n] = []wit.Value{entry.name, []byte(entry.value)}
			}
			return pairs, nil
		}),
		"fields.clone() -> fields": onFields(func(h *Host, f *fields, _ []wit.Value) (wit.Value, error) {
			return newFields(h, f.entries, false)
		}),
	}
}
