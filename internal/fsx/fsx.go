// Package fsx holds the file operations that every other package shares: replacing a file in
// one step, locking against other processes, reading with a size limit, and telling whether a
// path stays inside a project.
package fsx

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
)

// Lock waits for an exclusive lock on the file at path, creating it and its
// folder. The kernel releases the lock if the process dies.
func Lock(path string) (unlock func(), err error) {
	dir := filepath.Dir(path)
	if err := MkdirAll(dir); err != nil {
		return nil, err
	}
	if filepath.Base(dir) == filepath.Base(RuntimeDir) {
		if err := HideFromGit(dir); err != nil {
			return nil, err
		}
	}
	if owner := OwnerFor(dir); owner != nil && !Exists(path) {
		_ = create(path, Bytes{}, 0o666, owner) // another process may have been first
	}
	lock := flock.New(path, flock.SetPermissions(0o666))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// Unwritable reports whether a write was refused, as it is in a sandbox.
func Unwritable(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

// Remove deletes a file. One that is already gone is no error.
func Remove(path string) error {
	return retryWhileHeld(func() error { return removeIfThere(path) })
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Cause strips the operation and path from a file error, for a message that
// names the file in its own way. Any other error, or nil, is returned as it is.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}
