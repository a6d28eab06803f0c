//go:build !linux

package fsx

import (
	"io/fs"
	"os"
)

func createPlain(path string, data Content, perm fs.FileMode) error {
	return createFor(nil, path, data, perm)
}

func makeFolder(path string) error { return os.Mkdir(path, 0o777) }
