package fsx

import (
	"io/fs"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// readWithoutLinks takes a path that ends with a zero byte.
func readWithoutLinks(path, buffer []byte, withMode bool) (data []byte, mode fs.FileMode, ok bool) {
	how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK | unix.O_NOCTTY, Resolve: unix.RESOLVE_NO_SYMLINKS}
	anywhere := unix.AT_FDCWD
	opened, _, failure := syscall.Syscall6(unix.SYS_OPENAT2, uintptr(anywhere), uintptr(unsafe.Pointer(&path[0])),
		uintptr(unsafe.Pointer(&how)), unix.SizeofOpenHow, 0, 0)
	if failure != 0 {
		return nil, 0, false
	}
	fd := int(opened)
	n, err := unix.Pread(fd, buffer, 0) // unlike a read, it fails on a pipe or a terminal
	var status unix.Stat_t
	if err == nil && withMode {
		err = unix.Fstat(fd, &status)
	}
	_ = unix.Close(fd)
	return buffer[:max(n, 0)], fs.FileMode(status.Mode).Perm(), err == nil
}
