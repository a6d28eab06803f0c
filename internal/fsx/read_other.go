//go:build !unix

package fsx

import (
	"io"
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
