//go:build !unix

package fsx

import "io/fs"

// OwnerOf returns nil, since here a file takes its rights from its folder.
func OwnerOf(fs.FileInfo) *Owner { return nil }
