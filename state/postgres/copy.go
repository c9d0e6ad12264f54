package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/kvstore/boltfile"
	"github.com/wasmtool/wasmtool/internal/kvstore/txn"
)

// CopyFile copies the keys of the file store at path, which it leaves as it is. It
// returns how many it copied, and how many the database had already.
//
// The keys of one tool, caller or tenant are copied in one transaction, so after a
// failure it can be run again. It overwrites nothing: if the database has different
// keys for one of them, that one is left out and named in the error.
func (s *State) CopyFile(ctx context.Context, path string) (copied, present int, err error) {
	if _, err := os.Stat(path); err != nil {
		return 0, 0, fmt.Errorf("there is no key-value store to copy: %w", err)
	}
	file := boltfile.Open(path)
	defer func() { _ = file.Close() }() // it is only read
	spaces, err := file.Spaces(ctx)
	if err != nil {
		return 0, 0, fmt.Errorf("%s: %w", path, err)
	}
	var conflicts []error
	for _, space := range spaces {
		added, found, err := txn.Copy(ctx, file, backend{s}, space)
		copied, present = copied+added, present+found
		if errors.Is(err, txn.ErrConflict) {
			conflicts = append(conflicts, fmt.Errorf("%s was not copied: the database has other keys for it; delete those to copy the file's", space))
		} else if err != nil {
			if worded, ok := errors.AsType[*abi.Error](err); ok && worded.Cause != nil {
				err = worded.Cause // the operator may know what a guest may not
			}
			return copied, present, errors.Join(append(conflicts, fmt.Errorf("copying %s: %w", space, err))...)
		}
	}
	return copied, present, errors.Join(conflicts...)
}
