//go:build wasip1

// Command plugin offers package work as an Extism plugin.
package main

import (
	"encoding/binary"
	"strconv"

	"github.com/wasmtool/wasmtool/bench/guest/work"
)

//go:wasmimport extism:host/env input_length
func inputLength() uint64

//go:wasmimport extism:host/env input_load_u64
func inputWord(offset uint64) uint64

//go:wasmimport extism:host/env input_load_u8
func inputByte(offset uint64) uint32

//go:wasmimport extism:host/env alloc
func alloc(size uint64) uint64

//go:wasmimport extism:host/env store_u64
func storeWord(address, value uint64)

//go:wasmimport extism:host/env store_u8
func storeByte(address uint64, value uint32)

//go:wasmimport extism:host/env output_set
func setOutput(address, size uint64)

func input() []byte {
	data := make([]byte, inputLength())
	at := 0
	for ; at+8 <= len(data); at += 8 {
		binary.LittleEndian.PutUint64(data[at:], inputWord(uint64(at)))
	}
	for ; at < len(data); at++ {
		data[at] = byte(inputByte(uint64(at)))
	}
	return data
}

func output(data []byte) {
	address, at := alloc(uint64(len(data))), 0
	for ; at+8 <= len(data); at += 8 {
		storeWord(address+uint64(at), binary.LittleEndian.Uint64(data[at:]))
	}
	for ; at < len(data); at++ {
		storeByte(address+uint64(at), uint32(data[at]))
	}
	setOutput(address, uint64(len(data)))
}

func answer(n uint32) int32 {
	output([]byte(`{"n":` + strconv.Itoa(int(n>>1)) + `}`))
	return 0
}

//go:wasmexport echo
func echo() int32 { return respond(work.EchoJSON(input())) }

//go:wasmexport echo_map
func echoMap() int32 { return respond(work.EchoMap(input())) }

func respond(reply []byte, err error) int32 {
	if err != nil {
		return 1
	}
	output(reply)
	return 0
}

//go:wasmexport sort
func sort() int32 { return answer(work.Sort()) }

//go:wasmexport hash
func hash() int32 { return answer(work.Hash()) }

//go:wasmexport match
func match() int32 { return answer(work.Match()) }

//go:wasmexport grow
func grow() int32 { return answer(work.Grow()) }

func main() {}
