package fsx

import (
	"io/fs"
	"sync/atomic"
)

// A file may be needed several times, so holding the small ones saves reading them again. These
// limits, for one file and for all that share a count, keep that from costing much memory.
const (
	maxHeldFileBytes = 64 << 10
	maxHeldBytes     = 2 << 20
)

// HoldOrStore reads a small file, and is Store for any other. held counts the bytes in memory.
func HoldOrStore(fsys fs.FS, name string, limit int64, held *atomic.Int64) (Content, fs.FileInfo, error) {
	if held.Load() < maxHeldBytes {
		if data, info, err := ReadFileInfo(fsys, name, min(limit, maxHeldFileBytes)); err == nil {
			held.Add(info.Size())
			return Bytes(data), info, nil
		}
	}
	return Store(fsys, name, limit)
}
