package wasm

import (
	"fmt"
	"unicode/utf8"
)

// Error is the reason why a binary was refused.
type Error struct {
	Offset int // in the file, or -1 if the fault is of the module as a whole
	Reason string
}

func (e *Error) Error() string {
	if e.Offset < 0 {
		return e.Reason
	}
	return fmt.Sprintf("%s (at byte %d)", e.Reason, e.Offset)
}

// reader decodes the binary format. It fails by panicking with an *Error, which
// catch turns into a result, so that the grammar reads without error plumbing.
type reader struct {
	data []byte
	pos  int
	base int // of data in the file
}

func catch(err *error) {
	switch failure := recover().(type) {
	case nil:
	case *Error:
		*err = failure
	default:
		panic(failure)
	}
}

func (r *reader) fail(format string, args ...any) {
	panic(&Error{Offset: r.base + r.pos, Reason: fmt.Sprintf(format, args...)})
}

func (r *reader) unsupported(proposal string) {
	r.fail("it uses the %s proposal; only WebAssembly 2.0 and extended constants are accepted, so build it without that feature", proposal)
}

func (r *reader) left() int { return len(r.data) - r.pos }

func (r *reader) byte() byte {
	if r.pos >= len(r.data) {
		r.fail("it is cut off or damaged: more bytes were expected")
	}
	r.pos++
	return r.data[r.pos-1]
}

func (r *reader) bytes(n uint32) []byte {
	if uint64(n) > uint64(r.left()) {
		r.fail("it is cut off or damaged: %d bytes are declared and %d remain", n, r.left())
	}
	r.pos += int(n)
	return r.data[r.pos-int(n) : r.pos : r.pos]
}

// sized reads a length and returns a reader for that many bytes.
func (r *reader) sized() *reader {
	data := r.bytes(r.u32())
	return &reader{data: data, base: r.base + r.pos - len(data)}
}

func (r *reader) u32() uint32 {
	var value uint32
	for shift := 0; ; shift += 7 {
		b := r.byte()
		if shift == 28 && b > 0x0f {
			r.fail("an integer is too long")
		}
		value |= uint32(b&0x7f) << shift
		if b < 0x80 {
			return value
		}
	}
}

func (r *reader) signed(bits int) int64 {
	var value int64
	for shift := 0; shift < bits; shift += 7 {
		b := r.byte()
		value |= int64(b&0x7f) << shift
		if b >= 0x80 {
			continue
		}
		// In the last possible byte, the spare bits must repeat the sign.
		if used := bits - shift; used < 7 && b>>(used-1) != 0 && b>>(used-1) != 0x7f>>(used-1) {
			break
		}
		if b&0x40 != 0 && shift+7 < 64 {
			value |= -1 << (shift + 7)
		}
		return value
	}
	r.fail("an integer is too long")
	return 0
}

// count reads the length of a vector, whose entries take a byte each at least.
func (r *reader) count(what string, limit int) int {
	n := r.u32()
	if uint64(n) > uint64(r.left()) {
		r.fail("it is cut off or damaged: %d %s are declared and %d bytes remain", n, what, r.left())
	}
	r.atMost(what, int64(n), int64(limit))
	return int(n)
}

func (r *reader) atMost(what string, n, limit int64) {
	if n > limit {
		r.fail("it has %d %s; the limit is %d", n, what, limit)
	}
}

func (r *reader) index(what string, size int) uint32 {
	i := r.u32()
	if uint64(i) >= uint64(size) {
		r.fail("it refers to %s %d, which does not exist", what, i)
	}
	return i
}

func (r *reader) name() string {
	name := r.bytes(uint32(r.count("bytes in a name", maxNameBytes)))
	if !utf8.Valid(name) {
		r.fail("a name is not UTF-8")
	}
	return string(name)
}

func (r *reader) valueType() byte {
	switch t := r.byte(); {
	case t >= typeV128 && t <= typeI32, t == typeFuncRef, t == typeExternRef:
		return t
	case t == 0x63 || t == 0x64:
		r.unsupported("typed function references")
	case t == 0x69:
		r.unsupported("exception handling")
	case t >= 0x6a && t <= 0x74:
		r.unsupported("garbage collection")
	default:
		r.fail("0x%02x is not a value type", t)
	}
	return 0
}

func (r *reader) refType() byte {
	t := r.valueType()
	if !isReference(t) {
		r.fail("0x%02x is not a reference type", t)
	}
	return t
}

func isReference(valueType byte) bool { return valueType == typeFuncRef || valueType == typeExternRef }
