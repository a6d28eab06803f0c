package fsx

import (
	"io/fs"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A rootHandle keeps a Tree's folder open, so that the system need not walk down to it for each file.
type rootHandle struct {
	once sync.Once
	fd   int
}

func (t *Tree) rootFD() int {
	t.handle.once.Do(func() {
		var err error
		if t.handle.fd, err = unix.Open(t.root, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err == nil {
			runtime.AddCleanup(t, func(fd int) { _ = unix.Close(fd) }, t.handle.fd)
		}
	})
	return t.handle.fd
}

// openDirect opens name for reading, if no link leads to it.
func (t *Tree) openDirect(name string, flags uint64) (fd int, ok bool) {
	if !fs.ValidPath(name) || InGit(name) || strings.Contains(name, "\x00") {
		return 0, false
	}
	if t.home != nil {
		name = t.Abs(name) // the system then ignores the root
	}
	path := append(append(make([]byte, 0, 512), name...), 0) // on the stack, since a check makes many thousands
	how := unix.OpenHow{Flags: flags | unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NOCTTY, Resolve: unix.RESOLVE_NO_SYMLINKS}
	opened, _, failure := syscall.Syscall6(unix.SYS_OPENAT2, uintptr(t.rootFD()), uintptr(unsafe.Pointer(&path[0])),
		uintptr(unsafe.Pointer(&how)), unix.SizeofOpenHow, 0, 0)
	runtime.KeepAlive(t)
	return int(opened), failure == 0
}

// readStart reads as much of a file as fits in buffer, if no link leads to it.
func (t *Tree) readStart(name string, buffer []byte, withMode bool) (data []byte, mode fs.FileMode, ok bool) {
	fd, ok := t.openDirect(name, unix.O_NONBLOCK)
	if !ok {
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

// openFolder is nil unless name leads, through no link, to a folder of a project.
func (t *Tree) openFolder(name string) *os.File {
	if t.home == nil {
		if fd, ok := t.openDirect(name, unix.O_DIRECTORY); ok {
			return os.NewFile(uintptr(fd), t.Abs(name))
		}
	}
	return nil
}
