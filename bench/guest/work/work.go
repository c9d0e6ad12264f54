// Package work is the logic that every benchmark guest shares, so that the
// runtimes differ only in how they get to it.
package work

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Message is the input of Echo.
type Message struct {
	Text  string   `json:"text"`
	Count int      `json:"count"`
	Tags  []string `json:"tags"`
}

// Reply is the output of Echo.
type Reply struct {
	Echo Message `json:"echo"`
}

// Echo returns its input.
func Echo(in Message) Reply { return Reply{Echo: in} }

// EchoJSON is Echo behind encoding/json.
func EchoJSON(input []byte) ([]byte, error) {
	var in Message
	if err := json.Unmarshal(input, &in); err != nil {
		return nil, err
	}
	return json.Marshal(Echo(in))
}

// EchoMap echoes any object, as a tool without a type for its input does.
func EchoMap(input []byte) ([]byte, error) {
	var in map[string]any
	if err := json.Unmarshal(input, &in); err != nil {
		return nil, err
	}
	return json.Marshal(map[string]any{"echo": in})
}

var (
	numbers [50_000]uint32
	block   [16 << 10]byte
	grown   []byte
)

// Sort sorts 50,000 pseudo-random numbers and returns their median.
func Sort() uint32 {
	state := uint32(1)
	for i := range numbers {
		state = state*1664525 + 1013904223
		numbers[i] = state
	}
	slices.Sort(numbers[:])
	return numbers[len(numbers)/2]
}

// Hash returns the start of the SHA-256 of 1 MiB.
func Hash() uint32 {
	digest := sha256.New()
	for i := range 64 {
		block[0] = byte(i)
		digest.Write(block[:])
	}
	return binary.BigEndian.Uint32(digest.Sum(nil))
}

// Match counts the addresses in about 50 KB of log lines.
func Match() uint32 {
	address := regexp.MustCompile(`(\d{1,3}\.){3}\d{1,3}:\d+|[a-z]+@[a-z]+\.example`)
	log := strings.Repeat("12:00:01 dial 10.0.3.17:5432 refused, mail ops@shop.example after 30 ms\n", 700)
	return uint32(len(address.FindAllStringIndex(log, -1)))
}

// Grow takes 32 MiB and writes to every page of it.
func Grow() uint32 {
	grown = make([]byte, 32<<20)
	for at := 0; at < len(grown); at += 4096 {
		grown[at] = 1
	}
	return uint32(len(grown))
}
