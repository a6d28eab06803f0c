//go:build unix

package fsx

import (
	"io/fs"
	"syscall"
)

// OwnerOf returns the owner of an existing file.
func OwnerOf(info fs.FileInfo) *Owner {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return &Owner{int(stat.Uid), int(stat.Gid)}
	}
	return nil
}
