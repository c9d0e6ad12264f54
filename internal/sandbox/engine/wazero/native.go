package wazero

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"reflect"
	"unsafe"

	"github.com/tetratelabs/wazero"
)

// nativeStore passes compiled code in and out of wazero in memory.
//
// wazero's own cache is a folder whose files it reads by itself and checks only
// in part, so we could not be sure that it runs the bytes we verified. It has
// an interface for other stores, but no public way to install one.
type nativeStore struct {
	code []byte // the serialised module: given, or else just compiled
	key  key    // under which wazero stored it
}

type key = [sha256.Size]byte

// install puts the store in a private field of the cache, and reports whether
// there is such a field.
func (s *nativeStore) install(cache wazero.CompilationCache, fieldName string) bool {
	field := privateField(cache, fieldName)
	if !field.IsValid() || !reflect.TypeOf(s).AssignableTo(field.Type()) {
		return false
	}
	reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem().Set(reflect.ValueOf(s))
	return true
}

var errNoStore = errors.New("this version of wazero cannot be given stored code")

// errForeign keeps wazero from compiling in place of stored code that it cannot use.
var errForeign = errors.New("the stored code is of another version or for another processor")

// Get ignores the key, which is a digest of the binary: code is loaded with a
// binary that lacks the bodies. The probe's fingerprint covers the processor.
func (s *nativeStore) Get(key) (io.ReadCloser, bool, error) {
	return io.NopCloser(bytes.NewReader(s.code)), s.code != nil, nil
}

func (s *nativeStore) Add(k key, content io.Reader) error {
	var buffer bytes.Buffer
	_, err := io.Copy(&buffer, content)
	s.code, s.key = buffer.Bytes(), k
	return err
}

// Delete is called for the code of another version.
func (s *nativeStore) Delete(key) error { return errForeign }
