package catalog_test

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/wasmtool/wasmtool/catalog"
)

const (
	patternA = `{"id":"a","template":"é😀","count":12,"last_seen":"2026-01-02T03:00:00Z"}`
	patternB = `{"id":"7"}`
	document = "{\n\"version\": 1,\n\"patterns\": {\n\"a\": " + patternA + ",\n\"7\": " + patternB + "\n}\n}"
)

func inUTF16(text string, order binary.AppendByteOrder) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func TestFormsReadAlike(t *testing.T) {
	want := ask(t, load(t, document), everything, "search", `{}`)
	list := "[" + patternA + "," + patternB + "]"
	for name, form := range map[string]string{
		"document": document, "list": list, "lines": "\n" + patternA + "\n\n" + patternB + "\n\n",
		"joined files":     patternA + "\n\uFEFF" + patternB,
		"sorted keys":      `{"id":"mine","patterns":` + list + `,"services":null,"version":1.0}`,
		"other keys":       `{"patterns":{"x":` + patternA + `,"y":` + patternB + `}}`,
		"versioned lines":  `{"version":3,"services":[],"id":"7"}` + "\n" + patternA,
		"nulls":            patternA + `{"id":"7","template":null,"tags":null,"count":null,"first_seen":"","last_seen":null,"org_id":null}`,
		"other spellings":  `[{"id":7,"count":"0"},{"\u0069d":"a","template":"\u00e9\ud83d\ude00","count":1.20e1,"last_seen":"2026-01-02 04:00:00+01"}]`,
		"lower-case times": strings.Replace(list, "T03:00:00Z", "t03:00:00z", 1),
	} {
		t.Run(name, func(t *testing.T) {
			for _, text := range []string{form, "\uFEFF" + strings.ReplaceAll(form, "\n", "\r\n")} {
				for _, saved := range []string{text, inUTF16(text, binary.LittleEndian), inUTF16(text, binary.BigEndian)} {
					equal(t, ask(t, load(t, saved), everything, "search", `{}`), want)
				}
			}
		})
	}
}

func TestEmptyCatalogs(t *testing.T) {
	for _, content := range []string{`[]`, `{"version":1}`, `{"version":1,"patterns":null,"services":null}`, `{"patterns":{}}`} {
		equal(t, ask(t, load(t, content), everything, "search", `{"query":"ab"}`), `{"total_matched":0,"patterns":[]}`)
	}
}

func TestLargeSectionBeforeThePatterns(t *testing.T) {
	notes := strings.Repeat(`"`+strings.Repeat("x", 1000)+`",`, 4500)
	equal(t, load(t, `{"notes":[`+notes+`0],"patterns":[`+patternA+`]}`).Len(), 1)
}

func wantRefusal(t *testing.T, path, want string) {
	t.Helper()
	_, err := catalog.Load(t.Context(), path)
	if err == nil || strings.Count(err.Error(), path) != 1 || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want the file's name and: %s", err, want)
	}
}

func TestFaultsAreNamedWithTheirPlace(t *testing.T) {
	for _, c := range [][2]string{
		{"", "the file is empty"},
		{"\uFEFF\r\n", "the file is empty"},
		{"{\n\"version\": 2, \"patterns\": {}}", `line 2, column 13: version "2" is not supported`},
		{`{"patterns":{},"version":"1.1"}`, `version "1.1"`},
		{`{}`, "not a pattern catalog"},
		{`{"name":"other file","version":1}`, "not a pattern catalog"},
		{"id,template\n", "not a pattern catalog"},
		{"\x1f\x8b\x08\x00", "gzip"},
		{`[1]`, "expected a pattern"},
		{`{"patterns":"a"}`, "expected an object or list of patterns, found a string"},
		{`{"patterns":{"k":null}}`, `pattern "k": expected an object, found null`},
		{`{"patterns":{"k":{"count":1}}}`, `pattern "k": "id" is missing`},
		{patternA + "\n\n" + `{"id":""}`, `"id" is missing or empty in the pattern that starts on line 3`},
		{patternA + "\n" + patternB + "\n" + `{"id":"a","org_id":"default"}`, `line 3: pattern "a" is repeated, first on line 1`},
		{`{"patterns":{"k":{"id":"a"},"k":{"id":"b"}}}`, `duplicate key "k"`},
		{`{"patterns":{},"patterns":{}}`, `duplicate key "patterns"`},
		{`[{"id":"a","count":1,"c\u006funt":2}]`, `pattern "a": duplicate key "count"`},
		{`[{"id":"a","x":1,"x":2}]`, `duplicate key "x"`},
		{`[{"id":"a","count":1.5}]`, `pattern "a": count: 1.5 is not a whole number`},
		{`[{"id":"a","count":9223372036854775808}]`, "does not fit"},
		{`[{"id":"a","count":1e999999999999}]`, "does not fit"},
		{`[{"id":"a","baseline_frequency":1e999}]`, "does not fit"},
		{`[{"id":"a","count":01}]`, "not a JSON number"},
		{`[{"id":"a","last_seen":"2026-01-02T03:00:00"}]`, `last_seen: "2026-01-02T03:00:00" is not an RFC 3339 time with a zone`},
		{`[{"id":"a","tags":"x"}]`, "tags: expected a list, found a string"},
		{`[{"id":"a","template":"C:\Users"}]`, "bad escape"},
		{"[{\"id\":\"a\",\"template\":\"caf\xe9\"}]", "save the file as UTF-8"},
		{`{"patterns":{},"services":{"s":{"first_seen":"today"}}}`, `service "s": "today" is not`},
		{"[{\"id\":\"a\",\n\"tags\":[\"x\",\n1]}]", `line 3, column 1: pattern "a": tags: expected a string, found a number`},
		{"[{\"id\":\"a\",\n}]", `line 2, column 1: pattern "a": JSON allows no comma before '}'`},
		{"[{\"id\":\"a\n\"}]", `line 1, column 10: id: a string holds a raw '\n'`},
		{`[{"id":"a","baseline_frequency":NaN}]`, `pattern "a": baseline_frequency: expected a JSON value`},
		{`[{"id":"a"},]`, "no comma before ']'"},
		{"// exported\n[]", "starts with a comment"},
		{document + document, "expected the end of the file"},
		{patternA + "\n\x00\x00", "line 2"},
		{`[{"id":"a","x":` + strings.Repeat("[", 200), "over the limit of 200 deep"},
		{`[{"id":"a","template":"` + strings.Repeat("x", 4<<20) + `"}]`, "over the limit of 4 MiB"},
		{`{"id":"a","x":[` + strings.Repeat(`"`+strings.Repeat("x", 1000)+`",`, 5000), "over the limit of 4 MiB"},
	} {
		wantRefusal(t, writeFile(t, c[0]), c[1])
	}
}

func TestEveryCutIsNoticed(t *testing.T) {
	whole := strings.Replace(document, `"id":"7"`, `"id":"\u0037","x":[true,false,null,-1.5e3],"tags":null`, 1)
	for end := 1; end < len(whole); end++ {
		wantRefusal(t, writeFile(t, whole[:end]), "cut off")
	}
}

// The file is read in pieces, and a piece may end inside any token.
func TestAPatternMayStraddleTwoReads(t *testing.T) {
	const firstRead = 128 << 10
	body := `"version":1.0,"x":[true,-1.5e3],"patterns":{"\u0061":` + patternA + `,"7":{"id":"\u0037","x":[false,null]}}}`
	want := ask(t, load(t, document), everything, "search", `{}`)
	for inFirst := range len(body) {
		index, err := catalog.Read(t.Context(), strings.NewReader(`{"services":{},`+strings.Repeat(" ", firstRead-len(`{"services":{},`)-inFirst)+body))
		if err != nil {
			t.Fatalf("split after %q: %v", body[:inFirst], err)
		}
		equal(t, ask(t, index, everything, "search", `{}`), want)
	}
}

// JSON Lines that break off between two patterns would pass for a whole catalog.
func TestReadReportsAReaderThatFails(t *testing.T) {
	broken := io.MultiReader(strings.NewReader(patternA+"\n"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := catalog.Read(t.Context(), broken); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestPathsThatAreNoCatalog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.json")
	wantRefusal(t, filepath.Dir(path), "this is a folder")
	if _, err := catalog.Load(t.Context(), path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 2<<30+1)); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, path, "over the limit of 2 GiB")
}

func TestProgressAndCancellation(t *testing.T) {
	path := generatedFile(t, 2000)
	var reports, read, size int64
	index, err := catalog.Load(t.Context(), path, catalog.WithProgress(func(r, s int64) { reports, read, size = reports+1, r, s }))
	if err != nil || index.Len() != 2000 || reports < 3 || read != size {
		t.Fatalf("%d reports, the last %d of %d; error %v", reports, read, size, err)
	}
	for _, stopAt := range []int64{1, size} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err = catalog.Load(ctx, path, catalog.WithProgress(func(r, _ int64) {
			if read = r; r >= stopAt {
				cancel()
			}
		}))
		cancel()
		if !errors.Is(err, context.Canceled) || stopAt == 1 && read == size {
			t.Errorf("cancelled at %d: read %d, error %v", stopAt, read, err)
		}
	}
}
