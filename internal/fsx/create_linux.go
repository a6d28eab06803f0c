package fsx

import (
	"cmp"
	"io"
	"io/fs"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A first run makes thousands of files and folders, and each call takes just long enough for Go's
// scheduler to step in. Raw calls, with no os.File, save about a tenth of the time.

// createPlain is create for a file that keeps the owner whom the system gives it.
func createPlain(path string, data Content, perm fs.FileMode) error {
	fd, err := callOnPath(unix.SYS_OPENAT, path, uintptr(createNew|unix.O_CLOEXEC|unix.O_LARGEFILE), uintptr(perm.Perm()))
	if err != nil {
		return &fs.PathError{Op: "open", Path: path, Err: err}
	}
	file := rawFile{fd, path}
	_, err = data.WriteTo(file)
	return cmp.Or(err, file.close())
}

func makeFolder(path string) error {
	_, err := callOnPath(unix.SYS_MKDIRAT, path, 0o777, 0)
	return err
}

func callOnPath(call uintptr, path string, first, second uintptr) (uintptr, error) {
	if strings.Contains(path, "\x00") {
		return 0, syscall.EINVAL
	}
	name := append(append(make([]byte, 0, 512), path...), 0) // on the stack
	for anywhere := unix.AT_FDCWD; ; {
		result, _, failure := syscall.RawSyscall6(call, uintptr(anywhere), uintptr(unsafe.Pointer(&name[0])), first, second, 0, 0)
		if failure == 0 {
			return result, nil
		} else if failure != syscall.EINTR {
			return 0, failure
		}
	}
}

type rawFile struct {
	fd   uintptr
	path string
}

func (f rawFile) Write(data []byte) (written int, err error) {
	for written < len(data) {
		rest := data[written:]
		n, _, failure := syscall.RawSyscall(unix.SYS_WRITE, f.fd, uintptr(unsafe.Pointer(&rest[0])), uintptr(len(rest)))
		switch {
		case failure == syscall.EINTR:
		case failure != 0:
			return written, &fs.PathError{Op: "write", Path: f.path, Err: failure}
		case n == 0:
			return written, io.ErrShortWrite
		default:
			written += int(n)
		}
	}
	return written, nil
}

func (f rawFile) close() error {
	if _, _, failure := syscall.RawSyscall(unix.SYS_CLOSE, f.fd, 0, 0); failure != 0 {
		return &fs.PathError{Op: "close", Path: f.path, Err: failure}
	}
	return nil
}
