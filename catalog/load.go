package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/wasmtool/wasmtool/internal/text"
)

// The limits of a catalog file. The first keeps every offset within 32 bits.
const (
	maxFileBytes   int64 = 2 << 30
	maxPatterns          = 5_000_000
	maxServices          = 1_000_000
	maxRecordBytes       = 4 << 20
	maxDepth             = 200
)

var errLargeFile = fmt.Errorf("the file is over the limit of %d GiB; split it, or keep the catalog in a database", maxFileBytes>>30)

// LoadOption changes how [Load] or [Read] works.
type LoadOption func(*loadOptions)

type loadOptions struct {
	progress func(read, size int64)
}

// WithProgress has a load report, on the calling goroutine, how many bytes of the
// file it has read. The size is 0 if unknown, as for a pipe or a reader. Indexing follows
// the last report.
func WithProgress(report func(read, size int64)) LoadOption {
	return func(o *loadOptions) { o.progress = report }
}

// Load reads and indexes the catalog file at path, which may be a pipe. The file
// is a catalog document, a JSON list of patterns or JSON Lines, in UTF-8 or
// UTF-16, of at most 2 GiB and five million patterns. A file with a fault is
// refused whole, with an error that names it and the place. If ctx ends first,
// the error wraps that of ctx.
func Load(ctx context.Context, path string, options ...LoadOption) (*Index, error) {
	index, err := loadFile(ctx, path, applyOptions(options))
	if err == nil {
		return index, nil
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	} else if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // or the path would be named twice
	}
	return nil, fmt.Errorf("catalog %s: %w", path, err)
}

// Read is like [Load] for a catalog that is not a file of its own, such as an
// embedded or a compressed one. It reads r to its end and does not close it. The
// end of ctx is noticed between reads, so a caller whose r can block must
// unblock it, as the body of an HTTP request with the same context does.
func Read(ctx context.Context, r io.Reader, options ...LoadOption) (*Index, error) {
	index, err := read(ctx, &meteredReader{ctx: ctx, source: r, report: applyOptions(options).progress})
	if err != nil {
		return nil, fmt.Errorf("catalog: %w", cmp.Or(ctx.Err(), err))
	}
	return index, nil
}

func applyOptions(options []LoadOption) (o loadOptions) {
	for _, option := range options {
		option(&o)
	}
	return o
}

func loadFile(ctx context.Context, path string, o loadOptions) (*Index, error) {
	file, err := open(ctx, path)
	if err != nil {
		return nil, err
	}
	closeFile := func() { _ = file.Close() }
	defer closeFile()
	defer context.AfterFunc(ctx, closeFile)() // wakes a read from a silent pipe

	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	source := &meteredReader{ctx: ctx, source: file, report: o.progress}
	if info.Mode().IsRegular() {
		source.size = info.Size()
	}
	switch {
	case info.IsDir():
		return nil, errors.New("this is a folder; name the catalog file in it, such as patterns.json")
	case source.size > maxFileBytes:
		return nil, errLargeFile
	}
	return read(ctx, source)
}

// open gives up when ctx ends, because a named pipe blocks until it has a writer.
func open(ctx context.Context, path string) (*os.File, error) {
	var file *os.File
	opened := make(chan error)
	go func() {
		var err error
		file, err = os.Open(path)
		select {
		case opened <- err:
		case <-ctx.Done():
			_ = file.Close()
		}
	}()
	select {
	case err := <-opened:
		return file, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func read(ctx context.Context, source io.Reader) (*Index, error) {
	// Text can grow on its way to UTF-8, so the size limit applies once more.
	decoded := &meteredReader{ctx: ctx, source: text.NewReader(source)}
	p := &parser{stream: stream{source: decoded}, store: &store{}}
	if err := p.parse(); err != nil {
		return nil, err
	}
	return newIndex(ctx, p.store, p.listed)
}

// meteredReader reports progress, and stops at the size limit or with its context.
type meteredReader struct {
	ctx        context.Context
	source     io.Reader
	report     func(read, size int64)
	read, size int64
}

func (m *meteredReader) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.source.Read(p)
	if m.read += int64(n); m.read > maxFileBytes {
		return 0, errLargeFile
	}
	if m.report != nil && n > 0 {
		m.report(m.read, m.size)
	}
	return n, err
}
