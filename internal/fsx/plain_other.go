//go:build !unix

package fsx

import (
	"io"
	"io/fs"
	"os"
)

// ReadInto fills buffer from the start of the file at path.
func ReadInto(buffer []byte, path string) ([]byte, error) {
	file, err := Open(path, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	_, err = io.ReadFull(file, buffer)
	return buffer, err
}

func createPlain(path string, data Content, perm fs.FileMode) error {
	return createFor(nil, path, data, perm)
}
