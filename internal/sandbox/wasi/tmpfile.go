package wasi

import (
	"io"
	"io/fs"
	"time"
)

// blockSize is the step in which a file of /tmp takes memory.
const blockSize = 4096

// tmpFile is an open file or directory of a tmpFS.
type tmpFile struct {
	fs     *tmpFS
	node   *tmpNode
	cursor int64
	listed string // the last name that Readdir gave
}

func (f *tmpFile) Stat() (fs.FileInfo, error) { return tmpInfo{f.node}, nil }
func (*tmpFile) Sync() error                  { return nil }

func (f *tmpFile) Close() error {
	f.fs.release(f.node)
	return nil
}

func (f *tmpFile) Read(buffer []byte) (int, error) {
	n, err := f.ReadAt(buffer, f.cursor)
	f.cursor += int64(n)
	return n, err
}

func (f *tmpFile) Write(data []byte) (int, error) {
	n, err := f.WriteAt(data, f.cursor)
	f.cursor += int64(n)
	return n, err
}

func (f *tmpFile) Seek(offset int64, whence int) (int64, error) {
	position := offset + [...]int64{io.SeekStart: 0, io.SeekCurrent: f.cursor, io.SeekEnd: f.node.size}[whence]
	if position < 0 || position > maxOffset {
		return 0, errInvalid
	}
	f.cursor = position
	return position, nil
}

func (f *tmpFile) ReadAt(buffer []byte, offset int64) (done int, _ error) {
	for done < len(buffer) {
		at := offset + int64(done)
		if at >= f.node.size {
			return done, io.EOF
		}
		part := buffer[done:][:min(int64(len(buffer)-done), blockSize-at%blockSize, f.node.size-at)]
		if block := f.node.blocks[at/blockSize]; block != nil {
			copy(part, block[at%blockSize:])
		} else {
			clear(part)
		}
		done += len(part)
	}
	return done, nil
}

func (f *tmpFile) WriteAt(data []byte, offset int64) (done int, _ error) {
	if err := f.Truncate(max(f.node.size, offset+int64(len(data)))); err != nil {
		return 0, err
	}
	for done < len(data) {
		at := offset + int64(done)
		block := &f.node.blocks[at/blockSize]
		if *block == nil {
			*block = new([blockSize]byte)
		}
		done += copy((*block)[at%blockSize:], data[done:])
	}
	return done, nil
}

// Truncate counts holes as memory too, so that a later write into one cannot fail.
func (f *tmpFile) Truncate(size int64) error {
	n := f.node
	switch more := (size+blockSize-1)/blockSize - int64(len(n.blocks)); {
	case more > 0:
		if err := f.fs.hold(more * blockSize); err != nil {
			return err
		}
		n.blocks = append(n.blocks, make([]*[blockSize]byte, more)...)
	case more < 0:
		f.fs.free(-more * blockSize)
		kept := int64(len(n.blocks)) + more
		clear(n.blocks[kept:])
		n.blocks = n.blocks[:kept]
	}
	if size < n.size && size%blockSize != 0 && n.blocks[size/blockSize] != nil {
		clear(n.blocks[size/blockSize][size%blockSize:]) // in case the file grows again
	}
	n.size, n.modified = size, time.Now()
	return nil
}

// Readdir goes on from the last name, so entries may come and go meanwhile.
func (f *tmpFile) Readdir(count int) (batch []fs.FileInfo, _ error) {
	position, found := f.node.search(f.listed)
	if found {
		position++
	}
	for _, child := range f.node.children[position:min(position+count, len(f.node.children))] {
		batch, f.listed = append(batch, tmpInfo{child}), child.name
	}
	if batch == nil {
		return nil, io.EOF
	}
	return batch, nil
}
