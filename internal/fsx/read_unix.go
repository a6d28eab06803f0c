//go:build unix

package fsx

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"syscall"
)

// ReadInto fills buffer from the start of the regular file at path. A check reads
// thousands of small files, and an os.File for each would add a third to the cost.
func ReadInto(buffer []byte, path string) ([]byte, error) {
	fd, err := -1, error(syscall.EINTR)
	for errors.Is(err, syscall.EINTR) {
		fd, err = syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer func() { _ = syscall.Close(fd) }()
	for filled := 0; filled < len(buffer); {
		switch n, err := syscall.Read(fd, buffer[filled:]); {
		case errors.Is(err, syscall.EINTR):
		case n <= 0:
			return nil, &fs.PathError{Op: "read", Path: path, Err: cmp.Or(err, io.ErrUnexpectedEOF)}
		default:
			filled += n
		}
	}
	return buffer, nil
}
