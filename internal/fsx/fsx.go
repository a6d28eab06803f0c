// Package fsx holds the file operations that every other package shares: replacing a file in
// one step, locking against other processes, reading with a size limit, and telling whether a
// path stays inside a project.
package fsx

import (
	"cmp"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"
)

// WriteFile replaces path in one step, so that a reader, or the next run after
// a kill, sees either the old content or the new. It creates missing folders,
// writes through a link, and keeps the mode of an existing file.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	return write(path, data, perm, "."+strconv.FormatUint(rand.Uint64(), 36)+".tmp")
}

// WriteAlone is WriteFile for a file's only writer. Its temporary file has a
// fixed name, so the next write clears away what a killed one left.
func WriteAlone(path string, data []byte, perm fs.FileMode) error {
	return write(path, data, perm, ".tmp")
}

func write(path string, data []byte, perm fs.FileMode, tempSuffix string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	perm &^= 0o022
	if info, err := os.Stat(path); err == nil {
		perm = info.Mode().Perm()
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	temp := filepath.Join(dir, "."+filepath.Base(path)+tempSuffix)
	return Replace(path, data, ReplaceOptions{Temp: temp, Mode: perm, IgnoreUmask: true})
}

// ReplaceOptions say how Replace writes.
type ReplaceOptions struct {
	// Temp is the temporary file, in the target's folder. One that is there
	// already was left by a killed run, and is removed.
	Temp        string
	Mode        fs.FileMode
	IgnoreUmask bool
	// Sync waits until the content is on disk, so that it survives a power cut.
	Sync bool
}

// Replace writes data to a temporary file and renames that to path. Unlike
// WriteFile it looks at nothing first, which counts over thousands of files.
func Replace(path string, data []byte, options ReplaceOptions) error {
	const createNew = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	file, err := Open(options.Temp, createNew, options.Mode)
	if errors.Is(err, fs.ErrExist) && os.Remove(options.Temp) == nil {
		file, err = Open(options.Temp, createNew, options.Mode)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil && options.IgnoreUmask {
		err = file.Chmod(options.Mode)
	}
	if err == nil && options.Sync {
		err = file.Sync()
	}
	if err = cmp.Or(err, file.Close()); err == nil {
		err = os.Rename(options.Temp, path)
	}
	if err != nil {
		_ = os.Remove(options.Temp) // the first error is the one to report
	}
	return err
}

// Lock waits for an exclusive lock on the file at path, creating it and its
// folder. The kernel releases the lock if the process dies.
func Lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// Remove deletes a file. One that is already gone is no error.
func Remove(path string) error {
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
	return err
}
