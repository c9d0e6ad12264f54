package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ownFiles lists the entries and partial files in a directory, newest first.
func ownFiles(dir fs.FS) ([]fs.FileInfo, error) {
	entries, err := fs.ReadDir(dir, ".")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, entrySuffix) || strings.HasSuffix(name, tempSuffix) {
			if info, err := entry.Info(); err == nil {
				files = append(files, info)
			}
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files, err
}

// evict removes abandoned partial files, and the least recently used entries past
// the limit.
func (c Cache) evict(root *os.Root) {
	files, _ := ownFiles(root.FS())
	var total int64
	for _, file := range files {
		abandoned := strings.HasSuffix(file.Name(), tempSuffix) && time.Since(file.ModTime()) > staleAfter
		if abandoned || total+file.Size() > c.limit {
			_ = root.Remove(file.Name())
		} else {
			total += file.Size()
		}
	}
}

// Usage counts the entries of the cache in dir, and the bytes that it takes.
func Usage(dir string) (entries int, bytes int64, err error) {
	files, err := ownFiles(os.DirFS(filepath.Join(dir, entriesDir)))
	for _, file := range files {
		bytes += file.Size()
		if strings.HasSuffix(file.Name(), entrySuffix) {
			entries++
		}
	}
	return entries, bytes, err
}

// Clear removes the cache's own files from dir, and nothing else.
func Clear(dir string) error {
	files, err := ownFiles(os.DirFS(filepath.Join(dir, entriesDir)))
	for _, file := range files {
		if failure := os.Remove(filepath.Join(dir, entriesDir, file.Name())); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
