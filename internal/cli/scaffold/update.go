package scaffold

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/internal/cli/toolchain"
	"github.com/wasmtool/wasmtool/internal/text"
)

// SDKCopy is a project's copy of the SDK as [ReadSDK] found it, beside the SDK
// that this command carries for the same language.
type SDKCopy struct {
	project  string
	language toolchain.Language
	has      record
	latest   record
	files    files // of latest
}

// ReadSDK finds the copy of the SDK in a project's directory.
func ReadSDK(project string) (_ *SDKCopy, err error) {
	dir := filepath.Join(project, SDKDir)
	for _, language := range slices.Sorted(maps.Keys(layouts)) {
		if _, err := os.Stat(filepath.Join(dir, layouts[language].marker)); err != nil {
			continue
		}
		c := &SDKCopy{project: project, language: language}
		if c.has, err = readRecord(dir, language); err != nil {
			return nil, err
		}
		if c.files, err = sdkFiles(language); err != nil {
			return nil, err
		}
		c.latest = newRecord(c.files)
		return c, nil
	}
	return nil, fmt.Errorf("%s has no copy of the SDK in %s; name the folder of a project that wasmtool new wrote", project, SDKDir)
}

// Version is the copy's version, such as "1+3fa9c2d1", or "unversioned".
func (c *SDKCopy) Version() string { return c.has.version() }

// CommandVersion is the version that Update would write.
func (c *SDKCopy) CommandVersion() string { return c.latest.version() }

// IsCurrent reports whether the copy was written from this command's SDK.
func (c *SDKCopy) IsCurrent() bool { return c.Version() == c.CommandVersion() }

// IsNewer reports whether the copy is of a later release than this command.
func (c *SDKCopy) IsNewer() bool { return c.has.Revision > c.latest.Revision }

// Update makes the copy the command's SDK, and loses nothing of the author's.
// Files that they added stay, and so do edits to files that the new SDK does not
// change. Any other edit is an error before anything is written, unless force is
// set: then the edited file is renamed, and kept lists the new names.
//
// Each file is replaced in one step and the record last, so an update that was
// interrupted can be run again.
func (c *SDKCopy) Update(ctx context.Context, force bool) (kept []string, err error) {
	if c.IsNewer() && !force {
		return nil, fmt.Errorf("the project's SDK, %s, is newer than this command's, %s; upgrade wasmtool, or go back with --force", c.Version(), c.CommandVersion())
	}
	// The record's paths come from the project, so they are held inside the copy.
	root, err := os.OpenRoot(filepath.Join(c.project, SDKDir))
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	outdated, edited, err := c.compare(root)
	if err != nil {
		return nil, err
	}
	if len(edited) > 0 && !force {
		return nil, fmt.Errorf("the update would overwrite your changes to %s in %s, so nothing was written; with --force, each is kept as FILE.orig",
			text.Printable(strings.Join(edited, ", ")), root.Name())
	}
	if c.language == toolchain.Go {
		if err := updateGoMod(ctx, c.project); err != nil {
			return nil, err
		}
	}
	for _, name := range edited {
		backup, err := moveAside(root, name)
		if err != nil {
			return kept, err
		}
		kept = append(kept, filepath.Join(root.Name(), backup))
	}
	for _, name := range outdated {
		if content, stays := c.files[name]; stays {
			err = replaceFile(root, name, content)
		} else if err = root.Remove(name); errors.Is(err, fs.ErrNotExist) {
			err = nil // it was moved aside
		}
		if err != nil {
			return kept, err
		}
	}
	return kept, replaceFile(root, recordFile, c.latest.encode())
}

// compare lists the files to write or remove, and those among them that the author has edited.
func (c *SDKCopy) compare(root *os.Root) (outdated, edited []string, err error) {
	all := maps.Clone(c.latest.Files)
	maps.Copy(all, c.has.Files)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		// An absent file's digest is "", as in the records.
		recorded, wanted, found := c.has.Files[name], c.latest.Files[name], ""
		if content, err := root.ReadFile(name); err == nil {
			found = digest(content)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
		switch {
		case found == wanted:
		case found == "" || found == recorded:
			outdated = append(outdated, name)
		case recorded != wanted:
			outdated, edited = append(outdated, name), append(edited, name)
		}
	}
	return outdated, edited, nil
}

// moveAside renames a file to a free name that no compiler reads.
func moveAside(root *os.Root, name string) (string, error) {
	backup := name + ".orig"
	for n := 2; ; n++ {
		if _, err := root.Lstat(backup); err != nil {
			return backup, root.Rename(name, backup)
		}
		backup = fmt.Sprintf("%s.%d.orig", name, n)
	}
}

func replaceFile(root *os.Root, name string, content []byte) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	const partial = ".wasmtool-partial"
	if err := root.WriteFile(partial, content, 0o666); err != nil {
		return err
	}
	return root.Rename(partial, name)
}
