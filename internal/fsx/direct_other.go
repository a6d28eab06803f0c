//go:build !linux

package fsx

import (
	"io/fs"
	"os"
)

func (*Tree) readStart(string, []byte, bool) (data []byte, mode fs.FileMode, ok bool) {
	return nil, 0, false
}

func (*Tree) openFolder(string) *os.File { return nil }
