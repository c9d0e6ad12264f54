package boltfile

import (
	"bytes"
	"encoding/binary"
	"hash/fnv"
	"io"
	"os"
)

// bbolt trusts its file. A wrong page number or count there can send it into
// endless recursion or a huge allocation, and neither can be recovered from. So
// the page structure is checked here before bbolt sees it.

// The layout of a bbolt file, which is in the machine's byte order.
const (
	boltMagic   = 0xED0CDAED
	boltVersion = 2
	headerBytes = 16 // a page's header, an element of a page, or a bucket's header
	metaBytes   = 64
	branchPage  = 0x01
	leafPage    = 0x02
	freePage    = 0x10
	bucketFlag  = 0x01
	longCount   = 0xFFFF // the free list's real count is then its first entry
	maxDepth    = 64
)

var native = binary.NativeEndian

// fileVersion identifies one state of the file, so that a file already found
// sound is not checked again.
type fileVersion struct {
	info   os.FileInfo
	commit uint64
}

// follows reports whether only commits have changed the file since then.
func (s fileVersion) follows(then fileVersion) bool {
	if then.info == nil || !os.SameFile(s.info, then.info) {
		return false
	}
	return s.commit > then.commit || s.commit == then.commit && s.info.ModTime().Equal(then.info.ModTime())
}

// checkFile checks the file's head, and its pages unless it follows known.
func checkFile(path string, known fileVersion) (fileVersion, error) {
	info, err := os.Stat(path)
	if err != nil {
		return fileVersion{}, err
	}
	if !info.Mode().IsRegular() {
		return fileVersion{}, errForeign()
	}
	file, err := os.Open(path)
	if err != nil {
		return fileVersion{}, err
	}
	defer func() { _ = file.Close() }()
	m, err := latestMeta(file, info.Size())
	current := fileVersion{info: info, commit: m.commit}
	if err != nil || current.follows(known) {
		return current, err
	}
	return current, checkPages(file, m)
}

// meta is one of the two pages at the head of the file, which commits write in turn.
type meta struct{ pageSize, root, freeList, pages, commit uint64 }

// latestMeta wants both pages sound. bbolt would fall back to the older one,
// and so drop an acknowledged commit without a word.
func latestMeta(file io.ReaderAt, size int64) (meta, error) {
	if size < headerBytes+metaBytes {
		return meta{}, errDamaged("it is empty or cut short")
	}
	m, ok := readMeta(file, 0)
	if !ok {
		return m, errForeign()
	}
	second, ok := readMeta(file, m.pageSize)
	if !ok || second.pageSize != m.pageSize {
		return m, errDamaged("its head is altered or cut short")
	}
	if second.commit > m.commit {
		m = second
	}
	if m.pages > uint64(size)/m.pageSize {
		return m, errDamaged("it is cut short")
	}
	return m, nil
}

func readMeta(file io.ReaderAt, offset uint64) (meta, bool) {
	var b [metaBytes]byte
	if _, err := file.ReadAt(b[:], int64(offset)+headerBytes); err != nil {
		return meta{}, false
	}
	sum := fnv.New64a()
	_, _ = sum.Write(b[:56])
	m := meta{
		pageSize: uint64(native.Uint32(b[8:])),
		root:     native.Uint64(b[16:]),
		freeList: native.Uint64(b[32:]),
		pages:    native.Uint64(b[40:]),
		commit:   native.Uint64(b[48:]),
	}
	return m, native.Uint32(b[:]) == boltMagic && native.Uint32(b[4:]) == boltVersion &&
		native.Uint64(b[56:]) == sum.Sum64() && m.pageSize >= 1024 && m.pageSize <= 1<<20
}

// walk visits the pages of a file, each of which may have only one use.
type walk struct {
	meta
	file    io.ReaderAt
	claimed []bool
	buffers [maxDepth][]byte // one for each level of the tree
}

func checkPages(file io.ReaderAt, m meta) error {
	if m.freeList == ^uint64(0) {
		return errForeign() // we always write a free list
	}
	w := &walk{meta: m, file: file, claimed: make([]bool, m.pages)}
	if !w.soundFreeList() || !w.soundTree(m.root, nil, nil, 0) {
		return errDamaged("its pages do not fit together")
	}
	return nil
}

func (w *walk) claim(id uint64) bool {
	if id < 2 || id >= w.pages || w.claimed[id] {
		return false
	}
	w.claimed[id] = true
	return true
}

// read claims and returns a page with those that it overflows into, or nil.
func (w *walk) read(id uint64, depth int) []byte {
	if depth >= maxDepth || !w.claim(id) {
		return nil
	}
	page := w.load(id, 1, depth)
	if page == nil || native.Uint64(page) != id {
		return nil
	}
	overflow := uint64(native.Uint32(page[12:]))
	for i := range overflow {
		if !w.claim(id + 1 + i) {
			return nil
		}
	}
	if overflow > 0 {
		return w.load(id, 1+overflow, depth)
	}
	return page
}

func (w *walk) load(id, pages uint64, depth int) []byte {
	size := pages * w.pageSize
	if uint64(len(w.buffers[depth])) < size {
		w.buffers[depth] = make([]byte, size)
	}
	page := w.buffers[depth][:size]
	if _, err := w.file.ReadAt(page, int64(id*w.pageSize)); err != nil {
		return nil
	}
	return page
}

func (w *walk) soundFreeList() bool {
	page := w.read(w.freeList, 0)
	if page == nil || native.Uint16(page[8:]) != freePage {
		return false
	}
	count, ids := uint64(native.Uint16(page[10:])), page[headerBytes:]
	if count == longCount {
		count, ids = native.Uint64(ids), ids[8:]
	}
	if count > uint64(len(ids)/8) {
		return false
	}
	for i := range count {
		if !w.claim(native.Uint64(ids[8*i:])) {
			return false
		}
	}
	return true
}

// soundTree checks a page and all below it. Their keys must ascend from low and
// stay under high, where nil is no bound.
func (w *walk) soundTree(id uint64, low, high []byte, depth int) bool {
	return w.soundNode(w.read(id, depth), low, high, depth)
}

func (w *walk) soundNode(page, low, high []byte, depth int) bool {
	elements, ok := elementsOf(page)
	if !ok || depth >= maxDepth || len(elements) > 0 && bytes.Compare(elements[0].key, low) < 0 {
		return false
	}
	for i, e := range elements {
		next := high
		if i+1 < len(elements) {
			next = elements[i+1].key
		}
		switch {
		case next != nil && bytes.Compare(e.key, next) >= 0,
			e.isBranch && !w.soundTree(e.child, e.key, next, depth+1),
			e.isBucket && !w.soundBucket(e.value, depth+1):
			return false
		}
	}
	return true
}

func (w *walk) soundBucket(header []byte, depth int) bool {
	if len(header) < headerBytes {
		return false
	}
	if root := native.Uint64(header); root != 0 {
		return w.soundTree(root, nil, nil, depth)
	}
	inline := header[headerBytes:]
	return len(inline) >= headerBytes && native.Uint16(inline[8:]) == leafPage && w.soundNode(inline, nil, nil, depth)
}

type element struct {
	key, value         []byte
	child              uint64
	isBranch, isBucket bool
}

// elementsOf reads a branch or a leaf, whose contents must lie end to end within it.
func elementsOf(page []byte) ([]element, bool) {
	if page == nil {
		return nil, false
	}
	kind, count := native.Uint16(page[8:]), uint64(native.Uint16(page[10:]))
	end := headerBytes * (1 + count)
	if end > uint64(len(page)) || kind != leafPage && (kind != branchPage || count == 0) {
		return nil, false
	}
	if count == 0 && len(bytes.TrimLeft(page[headerBytes:], "\x00")) > 0 {
		return nil, false // it has lost its count, and would pass for an empty store
	}
	elements := make([]element, count)
	for i := range elements {
		e, at := &elements[i], uint64(headerBytes*(1+i))
		word := func(n uint64) uint64 { return uint64(native.Uint32(page[at+4*n:])) }
		offset, keyBytes, valueBytes := word(1), word(2), word(3)
		if e.isBranch = kind == branchPage; e.isBranch {
			offset, keyBytes, valueBytes, e.child = word(0), word(1), 0, native.Uint64(page[at+8:])
		} else {
			e.isBucket = word(0)&bucketFlag != 0
		}
		if at+offset != end || keyBytes == 0 || end+keyBytes+valueBytes > uint64(len(page)) {
			return nil, false
		}
		e.key, e.value = page[end:][:keyBytes], page[end+keyBytes:][:valueBytes]
		end += keyBytes + valueBytes
	}
	return elements, true
}
