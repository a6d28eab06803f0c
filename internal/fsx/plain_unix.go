//go:build unix

package fsx

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"syscall"
)

// A run reads or makes thousands of small files, and an os.File for each would add a third
// to the cost of reading one, and a tenth to that of making one.

func openPlain(path string, flag int, perm fs.FileMode) (fd int, err error) {
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		fd, err = syscall.Open(path, flag|syscall.O_CLOEXEC|syscall.O_NONBLOCK, uint32(perm.Perm()))
	}
	if err != nil {
		return 0, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return fd, nil
}

// ReadInto fills buffer from the start of the regular file at path.
func ReadInto(buffer []byte, path string) ([]byte, error) {
	fd, err := openPlain(path, syscall.O_RDONLY, 0)
	if err != nil {
		return nil, err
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

// createPlain is create for a file that stays ours.
func createPlain(path string, data Content, perm fs.FileMode) error {
	fd, err := openPlain(path, createNew, perm)
	if err != nil {
		return err
	}
	_, err = data.WriteTo(descriptor(fd))
	if err = cmp.Or(err, syscall.Close(fd)); err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}

type descriptor int

func (fd descriptor) Write(data []byte) (written int, err error) {
	for written < len(data) {
		switch n, err := syscall.Write(int(fd), data[written:]); {
		case errors.Is(err, syscall.EINTR):
		case n <= 0:
			return written, cmp.Or(err, io.ErrShortWrite)
		default:
			written += n
		}
	}
	return written, nil
}
