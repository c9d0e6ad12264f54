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
	stored []byte // wazero's key, then its serialised module
	fresh  []byte // the same for what wazero has just compiled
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

// Get fails when the key differs, which covers the processor's features.
func (s *nativeStore) Get(k key) (io.ReadCloser, bool, error) {
	code, ok := bytes.CutPrefix(s.stored, k[:])
	if !ok && s.stored != nil {
		return nil, false, errForeign
	}
	return io.NopCloser(bytes.NewReader(code)), ok, nil
}

func (s *nativeStore) Add(k key, content io.Reader) error {
	buffer := bytes.NewBuffer(k[:])
	_, err := io.Copy(buffer, content)
	s.fresh = buffer.Bytes()
	return err
}

// Delete is called for the code of another version.
func (s *nativeStore) Delete(key) error { return errForeign }
