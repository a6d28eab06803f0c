package fsx

import (
	"io/fs"
	"os"
	"syscall"
)

// Open is os.OpenFile with half the system calls. The os package sets O_NONBLOCK on each file
// and then clears it again, unless the flag is given. It has no effect on a regular file.
func Open(path string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, flag|syscall.O_NONBLOCK, perm)
}
