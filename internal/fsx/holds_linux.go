package fsx

import "golang.org/x/sys/unix"

// readWithoutLinks makes one read of a file, unless any part of its path is a link.
func readWithoutLinks(path string, buffer []byte) (data []byte, ok bool) {
	how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK | unix.O_NOCTTY, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err != nil {
		return nil, false
	}
	n, err := unix.Pread(fd, buffer, 0) // unlike a read, it fails on a pipe or a terminal
	_ = unix.Close(fd)
	return buffer[:max(n, 0)], err == nil
}
