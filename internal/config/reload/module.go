package reload

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"strings"
	"sync"
)

// keptModule is a module's binary, held in case its file is replaced by a broken one.
// That is rare, so it can be compressed, to about a quarter. It is safe for concurrent
// use. A nil one stands for a file that could not be read.
type keptModule struct {
	digest [sha256.Size]byte
	size   int

	mu                sync.Mutex
	whole, compressed []byte // one of them is nil
}

func keepModule(binary []byte) *keptModule {
	if binary == nil {
		return nil
	}
	return &keptModule{digest: sha256.Sum256(binary), size: len(binary), whole: binary}
}

func (m *keptModule) equal(other *keptModule) bool {
	return m == other || m != nil && other != nil && m.digest == other.digest
}

// matches reports whether a tool with this pin, which may be empty, can run the module.
func (m *keptModule) matches(pin string) bool {
	return pin == "" || m != nil && strings.HasSuffix(strings.ToLower(pin), hex.EncodeToString(m.digest[:]))
}

// binary returns the module, which the caller must not change.
func (m *keptModule) binary() []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.whole == nil { // it stays whole until the next compress, so that its tools share one copy
		m.whole = make([]byte, m.size)
		_, _ = io.ReadFull(flate.NewReader(bytes.NewReader(m.compressed)), m.whole) // we wrote it
		m.compressed = nil
	}
	return m.whole
}

// minCompressedBytes is the size under which a module is not worth compressing.
const minCompressedBytes = 256 << 10

func (m *keptModule) compress() {
	if m == nil || m.size < minCompressedBytes {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.whole != nil {
		var buffer bytes.Buffer // cannot fail, so neither can the writer
		w, _ := flate.NewWriter(&buffer, flate.DefaultCompression)
		_, _ = w.Write(m.whole)
		_ = w.Close()
		m.whole, m.compressed = nil, bytes.Clone(buffer.Bytes())
	}
}
