package catalog

import (
	"errors"
	"fmt"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

const formatVersion = 1

var errNotCatalog = errors.New(`this is not a pattern catalog: expected {"version": 1, "patterns": {...}}, ` +
	`a JSON list of patterns, or one pattern on each line`)

// parser reads the three forms of a catalog file into a store: a document, a
// list of patterns, or JSON Lines.
type parser struct {
	stream
	store    *store
	listed   []Service // from the document's "services"
	draft    draft
	tagSpans []jsonscan.Span
}

func (p *parser) parse() error {
	if p.at("\x1f\x8b") {
		return errors.New("the file is compressed with gzip; unpack it first")
	}
	if err := p.file(); err != nil {
		line := p.line()
		return fmt.Errorf("line %d, column %d: %w", line, p.offset()-p.lineStart+1, err)
	}
	return nil
}

func (p *parser) file() (err error) {
	p.skipByteOrderMarks()
	switch {
	case p.at("["):
		err = p.patterns()
	case p.at("{"):
		err = p.objects()
	case p.atEnd():
		return errors.New("the file is empty; a catalog without patterns is written []")
	case len(p.peek()) == 0:
		return p.stopped()
	case p.at("/") || p.at("#") || p.at("`"):
		return fmt.Errorf("%w; it starts with a comment or a code fence, which JSON does not allow", errNotCatalog)
	default:
		return errNotCatalog
	}
	if err == nil && !p.atEnd() {
		return p.unexpected("the end of the file")
	}
	return err
}

// skipByteOrderMarks also serves between lines, where joining files leaves them.
func (p *parser) skipByteOrderMarks() {
	for p.accept("\uFEFF") {
		p.line()
		p.lineStart = p.offset()
	}
}

// objects reads a file that starts with an object. The keys of that object tell
// a document from JSON Lines.
func (p *parser) objects() error {
	if jsonscan.Field(p.buf[p.pos:], "patterns") != nil {
		return p.document() // the usual case, which needs no reading ahead
	}
	first, err := p.value()
	var patterns, pattern, header, foreign bool
	for key := range jsonscan.Members(first) {
		switch string(key) {
		case "patterns":
			patterns = true
		case "id", "template":
			pattern = true
		case "version", "services":
			header = true
		case "updated_at":
		default:
			foreign = true
		}
	}
	// In an object too large for a pattern, "patterns" may yet follow.
	if patterns = patterns || errors.Is(err, errLargeRecord) && !pattern; err != nil && !patterns {
		return err
	}
	p.pos -= len(first)
	switch {
	case pattern && !patterns:
		return p.lines()
	case patterns || header && !foreign:
		return p.document()
	default:
		return errNotCatalog
	}
}

func (p *parser) lines() error {
	for !p.atEnd() {
		if err := p.pattern(nil); err != nil {
			return err
		}
		p.skipByteOrderMarks()
	}
	return nil
}

func (p *parser) document() error {
	recognised := false
	err := p.members(func(key []byte) error {
		read := p.skip
		switch string(key) {
		case "version":
			read = p.version
		case "patterns":
			read, recognised = p.patterns, true
		case "services":
			read = func() error { return p.members(p.service) }
		}
		if p.accept("null") {
			return nil
		}
		return read()
	})
	if err == nil && !recognised && p.offset() > maxRecordBytes {
		return errNotCatalog // objects could not see this far
	}
	return err
}

func (p *parser) version() error {
	var written []byte
	value, err := p.value()
	if err == nil {
		err = readName(&written, value)
	}
	if err != nil {
		return fmt.Errorf("version: %w", err)
	}
	if isNumber(written) {
		if version, err := parseWhole(written); err == nil && version == formatVersion {
			return nil
		}
	}
	return fmt.Errorf("version %s is not supported; only version %d can be read", quote(string(written)), formatVersion)
}

func (p *parser) patterns() error {
	switch {
	case p.at("["):
		return p.elements(func() error { return p.pattern(nil) })
	case p.at("{"):
		return p.members(p.pattern)
	default:
		return p.unexpected("an object or list of patterns")
	}
}
