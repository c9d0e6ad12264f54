package abi

import (
	"errors"
	"io"
	"io/fs"
	"testing"
)

func TestErrorfKeepsEveryCause(t *testing.T) {
	if err := Errorf(Internal, "reading: %v", io.EOF); err.Cause != nil {
		t.Errorf("without %%w the cause is %v", err.Cause)
	}
	if err := Errorf(Internal, "reading: %w", io.EOF); !errors.Is(err, io.EOF) || errors.Unwrap(err.Cause) != nil {
		t.Errorf("with one %%w the cause is %#v", err.Cause)
	}
	err := Errorf(Unavailable, "%w, then %w", io.EOF, fs.ErrClosed)
	if !errors.Is(err, io.EOF) || !errors.Is(err, fs.ErrClosed) || CodeOf(err) != Unavailable {
		t.Errorf("with two the cause is %v, and the code %s", err.Cause, CodeOf(err))
	}
	if want := "EOF, then file already closed"; err.Message != want {
		t.Errorf("the message is %q, want %q", err.Message, want)
	}
}
