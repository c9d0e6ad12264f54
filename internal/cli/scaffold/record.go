package scaffold

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wasmtool/wasmtool/internal/cli/toolchain"
)

const (
	// sdkRevision orders the SDKs of different releases. Raise it for each release
	// that changes one; between releases, the digest in a version tells them apart.
	sdkRevision = 2

	recordFile   = "version.json"
	recordFormat = 1
)

// unversioned holds, for each language, the Files of the one release that wrote
// no record. They never change.
//
//go:embed unversioned
var unversioned embed.FS

// record is the content of recordFile: which SDK a copy is, as we wrote it.
type record struct {
	Format int `json:"format"`
	// Revision is 0 for a copy that has no recordFile.
	Revision int `json:"revision"`
	// Files maps each path inside SDKDir to its digest.
	Files map[string]string `json:"files"`
}

func newRecord(sdk files) record {
	r := record{Format: recordFormat, Revision: sdkRevision, Files: map[string]string{}}
	for name, content := range sdk {
		r.Files[name] = digest(content)
	}
	return r
}

// digest ignores the kind of line ending, which Git may change at checkout.
func digest(content []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))))
}

func (r record) encode() []byte {
	content, _ := json.MarshalIndent(r, "", "  ") // numbers and strings always encode
	return append(content, '\n')
}

func (r record) version() string {
	if r.Revision == 0 {
		return "unversioned"
	}
	return fmt.Sprintf("%d+%.8s", r.Revision, digest(r.encode()))
}

// readRecord reads the record of the copy in dir.
func readRecord(dir string, language toolchain.Language) (r record, err error) {
	file := filepath.Join(dir, recordFile)
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		if content, err = unversioned.ReadFile("unversioned/" + string(language) + ".json"); err != nil {
			return r, nil //nolint:nilerr // that release had no such SDK, so no file is known to be ours
		}
		err = json.Unmarshal(content, &r.Files)
		return r, err
	}
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(content, &r); err != nil {
		return r, fmt.Errorf("%s is damaged (%w); restore it, or remove it and run wasmtool sdk update", file, err)
	}
	if r.Format > recordFormat {
		return r, fmt.Errorf("%s is of format %d, and this command reads up to %d; upgrade wasmtool", file, r.Format, recordFormat)
	}
	return r, nil
}
