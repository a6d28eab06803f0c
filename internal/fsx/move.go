package fsx

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Move is Rename that makes the missing folders, and also reaches another disk. There it copies
// beside the target first, so that the target still changes in one step.
func Move(from, to string) error {
	if err := MkdirAll(filepath.Dir(to)); err != nil {
		return err
	}
	if err := Rename(from, to); !isOtherDisk(err) {
		return err
	}
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	temp := TempBeside(to)
	if err = RemoveAll(temp); err == nil && info.IsDir() { // a killed run may have left it
		err = os.CopyFS(temp, os.DirFS(from))
	} else if err == nil {
		content := &Stored{os.DirFS(filepath.Dir(from)), filepath.Base(from), info.Size()}
		err = cmp.Or(CopyNew(temp, content, info.Mode().Perm()), os.Chmod(temp, info.Mode().Perm()))
	}
	if err == nil {
		err = Rename(temp, to)
	}
	if err != nil {
		return errors.Join(err, RemoveAll(temp))
	}
	return RemoveAll(from)
}

func isOtherDisk(err error) bool {
	const notSameDevice = syscall.Errno(17) // on Windows
	return errors.Is(err, syscall.EXDEV) || runtime.GOOS == "windows" && errors.Is(err, notSameDevice)
}
