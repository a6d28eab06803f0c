package fsx

import (
	"io"
	"io/fs"
	"os"
	"syscall"
)

// Open is os.OpenFile with half the system calls. The os package sets O_NONBLOCK on each file
// and then clears it again, unless the flag is given. It has no effect on a regular file.
func Open(path string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, flag|syscall.O_NONBLOCK, perm)
}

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
