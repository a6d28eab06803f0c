package fsx

import (
	"io/fs"
	"os"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The calls here are raw. Telling Go's scheduler of each would cost a large check a thirtieth of its
// time, and gain nothing: it has one job for each core, so no other is waiting to run.

// openDirect opens name for reading, if no link leads to it.
func (t *Tree) openDirect(name string, flags uint64) (fd int, ok bool) {
	if !fs.ValidPath(name) || InGit(name) || strings.Contains(name, "\x00") {
		return 0, false
	}
	path := make([]byte, 0, 512) // on the stack, since a check makes many thousands
	if t.home == nil {
		path = append(append(append(path, t.root...), '/'), name...)
	} else {
		path = append(path, t.Abs(name)...)
	}
	path, anywhere := append(path, 0), unix.AT_FDCWD
	how := unix.OpenHow{Flags: flags | unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NOCTTY, Resolve: unix.RESOLVE_NO_SYMLINKS}
	opened, _, failure := syscall.RawSyscall6(unix.SYS_OPENAT2, uintptr(anywhere), uintptr(unsafe.Pointer(&path[0])),
		uintptr(unsafe.Pointer(&how)), unix.SizeofOpenHow, 0, 0)
	return int(opened), failure == 0
}

// readStart reads as much of a file as fits in buffer, if no link leads to it.
func (t *Tree) readStart(name string, buffer []byte, withMode bool) (data []byte, mode fs.FileMode, ok bool) {
	fd, ok := t.openDirect(name, unix.O_NONBLOCK)
	if !ok {
		return nil, 0, false
	}
	defer func() { _ = rawFile{fd: uintptr(fd)}.close() }()
	var status unix.Stat_t
	if withMode && unix.Fstat(fd, &status) != nil {
		return nil, 0, false
	}
	// Unlike a read, this fails on a pipe or a terminal.
	n, _, failure := syscall.RawSyscall6(unix.SYS_PREAD64, uintptr(fd), uintptr(unsafe.Pointer(&buffer[0])),
		uintptr(len(buffer)), 0, 0, 0)
	if failure != 0 {
		return nil, 0, false
	}
	return buffer[:n], fs.FileMode(status.Mode).Perm(), true
}

// openFolder is nil unless name leads, through no link, to a folder of a project.
func (t *Tree) openFolder(name string) *os.File {
	if t.home == nil {
		if fd, ok := t.openDirect(name, unix.O_DIRECTORY); ok {
			return os.NewFile(uintptr(fd), t.Abs(name))
		}
	}
	return nil
}
