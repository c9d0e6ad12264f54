package rule

import "io/fs"

// fileID is equal for files that are the same. Windows shows no number for a file,
// so os.SameFile alone tells them apart.
type fileID bool

func idOf(info fs.FileInfo) fileID { return fileID(info.IsDir()) }
