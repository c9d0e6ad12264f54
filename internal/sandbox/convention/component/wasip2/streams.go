package wasip2

import (
	"errors"
	"io"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// maxTransfer is the most that one read gives, and what check-write permits. It keeps a
// guest's number from deciding how much the host allocates.
const maxTransfer = 64 << 10

var ioTypes = wit.Scope{}.
	With("wasi:io/error", "resource error;").
	With("wasi:io/poll", "resource pollable;").
	With("wasi:io/streams", `resource input-stream; resource output-stream;
		variant stream-error { last-operation-failed(error), closed }`)

// No stream ever blocks, so each blocking function is the same as its twin. A stream
// fails with io.EOF once it is closed, or with an error of the WASI process.
type (
	// An inputStream's read gives no bytes at the end.
	inputStream interface {
		read(h *Host, limit int) ([]byte, error)
	}
	outputStream interface {
		write(h *Host, data []byte) error
	}
)

// streamError is the resource "error". It holds the name of a file system's error code.
type streamError string

func addIO(all map[string]Interface) {
	all["wasi:io/error"] = Define(ioTypes, Calls{
		"error.to-debug-string() -> string": func(_ *Host, args []wit.Value) (wit.Value, error) {
			return string(args[0].(streamError)), nil
		},
	})
	all["wasi:io/poll"] = Define(ioTypes, Calls{
		"pollable.ready() -> bool":                      isReady,
		"pollable.block()":                              block,
		"poll(in: list<borrow<pollable>>) -> list<u32>": poll,
	})
	all["wasi:io/streams"] = Define(ioTypes, Calls{
		"input-stream.read(len: u64) -> result<list<u8>, stream-error>":          onStream(read),
		"input-stream.blocking-read(len: u64) -> result<list<u8>, stream-error>": onStream(read),
		"input-stream.skip(len: u64) -> result<u64, stream-error>":               onStream(skip),
		"input-stream.blocking-skip(len: u64) -> result<u64, stream-error>":      onStream(skip),
		"input-stream.subscribe() -> pollable":                                   always(alreadyDue),

		"output-stream.check-write() -> result<u64, stream-error>":                                        always(success(uint64(maxTransfer))),
		"output-stream.write(contents: list<u8>) -> result<_, stream-error>":                              onStream(write),
		"output-stream.blocking-write-and-flush(contents: list<u8>) -> result<_, stream-error>":           onStream(write),
		"output-stream.flush() -> result<_, stream-error>":                                                always(done),
		"output-stream.blocking-flush() -> result<_, stream-error>":                                       always(done),
		"output-stream.subscribe() -> pollable":                                                           always(alreadyDue),
		"output-stream.write-zeroes(len: u64) -> result<_, stream-error>":                                 onStream(writeZeroes),
		"output-stream.blocking-write-zeroes-and-flush(len: u64) -> result<_, stream-error>":              onStream(writeZeroes),
		"output-stream.splice(src: borrow<input-stream>, len: u64) -> result<u64, stream-error>":          onStream(splice),
		"output-stream.blocking-splice(src: borrow<input-stream>, len: u64) -> result<u64, stream-error>": onStream(splice),
	})
}

// onStream turns the outcome of an operation into a result with a stream-error.
func onStream(operate call) call {
	streamErrors := ioTypes.Type("stream-error")
	return func(h *Host, args []wit.Value) (wit.Value, error) {
		value, err := operate(h, args)
		if errors.Is(err, io.EOF) {
			return failure(streamErrors.Case("closed", nil)), nil
		}
		if name := wasi.ErrorName(err); name != "" {
			return failure(streamErrors.Case("last-operation-failed", streamError(name))), nil
		}
		return success(value), err
	}
}

func readStream(h *Host, stream, length wit.Value) ([]byte, error) {
	limit := int(min(length.(uint64), maxTransfer))
	data, err := stream.(inputStream).read(h, limit)
	if err == nil && len(data) == 0 && limit > 0 {
		err = io.EOF
	}
	return data, err
}

func read(h *Host, args []wit.Value) (wit.Value, error) { return readStream(h, args[0], args[1]) }

func skip(h *Host, args []wit.Value) (wit.Value, error) {
	data, err := readStream(h, args[0], args[1])
	return uint64(len(data)), err
}

func write(h *Host, args []wit.Value) (wit.Value, error) {
	return nil, args[0].(outputStream).write(h, args[1].([]byte))
}

func writeZeroes(h *Host, args []wit.Value) (wit.Value, error) {
	length := args[1].(uint64)
	if length > maxTransfer {
		return nil, abi.Errorf(abi.Trap, "the tool asked to write %d zeroes at once; check-write permits %d", length, maxTransfer)
	}
	if err := h.Guest.Charge(int64(length)); err != nil {
		return nil, err
	}
	return nil, args[0].(outputStream).write(h, make([]byte, length))
}

func splice(h *Host, args []wit.Value) (wit.Value, error) {
	data, err := readStream(h, args[1], args[2])
	if err != nil {
		return nil, err
	}
	return uint64(len(data)), args[0].(outputStream).write(h, data)
}
