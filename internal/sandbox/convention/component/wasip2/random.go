package wasip2

import (
	"encoding/binary"
	"math"

	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// addRandom serves the insecure interfaces from the same generator. The runtime thus
// learns of every draw, and keeps no snapshot of a start-up that made one.
func addRandom(all map[string]Interface) {
	all["wasi:random/random"] = Define(wit.Scope{}, Calls{
		"get-random-bytes(len: u64) -> list<u8>": randomBytes,
		"get-random-u64() -> u64":                randomNumber,
	})
	all["wasi:random/insecure"] = Define(wit.Scope{}, Calls{
		"get-insecure-random-bytes(len: u64) -> list<u8>": randomBytes,
		"get-insecure-random-u64() -> u64":                randomNumber,
	})
	all["wasi:random/insecure-seed"] = Define(wit.Scope{}, Calls{"insecure-seed() -> tuple<u64, u64>": randomSeed})
}

func randomBytes(h *Host, args []wit.Value) (wit.Value, error) {
	length := int64(min(args[0].(uint64), math.MaxInt64/2))
	if err := h.hold(length, "the random bytes that it asked for"); err != nil {
		return nil, err
	}
	data := make([]byte, length)
	if err := h.process().Random(data); err != nil {
		return nil, err
	}
	return data, h.release(length)
}

func randomNumber(h *Host, _ []wit.Value) (wit.Value, error) {
	var data [8]byte
	err := h.process().Random(data[:])
	return binary.LittleEndian.Uint64(data[:]), err
}

func randomSeed(h *Host, _ []wit.Value) (wit.Value, error) {
	var data [16]byte
	err := h.process().Random(data[:])
	return []wit.Value{binary.LittleEndian.Uint64(data[:]), binary.LittleEndian.Uint64(data[8:])}, err
}
