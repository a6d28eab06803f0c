package fsx

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

func readWithoutLinks(path string, buffer []byte, withMode bool) (data []byte, mode fs.FileMode, ok bool) {
	how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK | unix.O_NOCTTY, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err != nil {
		return nil, 0, false
	}
	n, err := unix.Pread(fd, buffer, 0) // unlike a read, it fails on a pipe or a terminal
	var status unix.Stat_t
	if err == nil && withMode {
		err = unix.Fstat(fd, &status)
	}
	_ = unix.Close(fd)
	return buffer[:max(n, 0)], fs.FileMode(status.Mode).Perm(), err == nil
}
