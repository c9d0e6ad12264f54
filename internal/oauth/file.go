package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/wasmtool/wasmtool/internal/atomicfile"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	formatVersion = 1
	lockInterval  = 10 * time.Millisecond
)

// record is the content of a token's file. It has the access token too, since some
// providers revoke the last one with each renewal, and processes would take it from each other.
type record struct {
	Version      int    `json:"version"`
	RefreshToken string `json:"refreshToken"`
	Access       token  `json:"access,omitzero"`
	Terms        string `json:"terms,omitempty"` // a digest of the scopes and parameters of Access
	// Replaced has the tokens before these, to be redacted: a provider may honour them for a while.
	Replaced []string `json:"replaced,omitempty"`
}

// digest names files, so it must never change for the same parts.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// tokenFile is the file of one login, while this process holds its lock.
type tokenFile struct {
	path string
	lock *flock.Flock // on a file beside it, since a write replaces the file itself
}

func lockFile(ctx context.Context, dir, name string) (*tokenFile, error) {
	f := &tokenFile{path: filepath.Join(dir, name+".json"), lock: flock.New(filepath.Join(dir, name+".lock"))}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, cannotKeep(err)
	}
	if _, err := f.lock.TryLockContext(ctx, lockInterval); errors.Is(err, context.DeadlineExceeded) {
		return nil, &Error{Reason: "another process is still renewing it; try again later"}
	} else if err != nil {
		return nil, cannotKeep(err)
	}
	atomicfile.Tidy(f.path)
	return f, nil
}

func (f *tokenFile) unlock() { _ = f.lock.Unlock() } // the end of the process would release it too

// read gives a record of the first refresh token if none has been saved.
func (f *tokenFile) read(first string) (saved record, err error) {
	// Creating the file here sets the mode that each write then keeps.
	file, err := os.OpenFile(f.path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return saved, cannotKeep(err)
	}
	defer func() { _ = file.Close() }()
	err = json.NewDecoder(text.NewReader(file)).Decode(&saved)
	where := "its file in the state folder, " + filepath.Base(f.path) + ", "
	switch {
	case errors.Is(err, io.EOF):
		return record{Version: formatVersion, RefreshToken: first}, nil
	case saved.Version > formatVersion:
		return saved, &Error{Reason: where + "is from a later release of wasmtool; upgrade this one"}
	case err != nil || saved.Version != formatVersion || saved.RefreshToken == "":
		return saved, &Error{Reason: where + "is damaged; log in again for a new refreshToken"}
	}
	return saved, nil
}

func (f *tokenFile) write(saved record) error {
	content, err := json.Marshal(saved)
	if err == nil {
		err = atomicfile.Write(f.path, append(content, '\n'))
	}
	if err != nil {
		return cannotKeep(err)
	}
	// The rename must outlast a power cut too. Not every system can sync a directory.
	if dir, err := os.Open(filepath.Dir(f.path)); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
	return nil
}

func cannotKeep(cause error) error {
	return &Error{Reason: "the refresh token cannot be saved; make sure that the state folder, $WASMTOOL_STATE, is writable and has room", Cause: cause}
}
