package fsx

import (
	"io/fs"
	"os"
	"syscall"
)

// NamesIn lists a folder in no order, and is nil if it cannot. It is quicker than os.ReadDir.
func NamesIn(folder string) []string {
	dir, err := Open(folder, os.O_RDONLY, 0)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	return names
}

// Open is os.OpenFile with half the system calls. The os package sets O_NONBLOCK on each file
// and then clears it again, unless the flag is given. It has no effect on a regular file.
func Open(path string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, flag|syscall.O_NONBLOCK, perm)
}
