package fsx

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Expected is what a file held when a change to it was worked out. Editors and clients take
// no lock, so the change is made only if the file still holds that.
type Expected struct {
	// Content is nil if there was no file.
	Content Content
}

// A ChangedError means that a file was not as Expected, and was left as its writer saved it.
type ChangedError struct {
	// Displaced is set if the file was saved a second time, in the instant that we took to put
	// the first version back. The caller has the only copy.
	Displaced []byte
}

func (*ChangedError) Error() string { return "it was changed meanwhile" }

// replace puts temp, which holds data, at path. A save could still land between a look and a
// rename. So where the system can, we swap the two files and look again at the one that came out.
func (e *Expected) replace(temp, path string, data Content) error {
	if e.Content == nil {
		return moveToFreeName(temp, path)
	}
	if !holds(path, e.Content) {
		return new(ChangedError)
	}
	if swap(temp, path) != nil {
		return os.Rename(temp, path)
	}
	if holds(temp, e.Content) {
		return os.Remove(temp)
	}
	changed := new(ChangedError)
	if swap(temp, path) != nil || !holds(temp, data) {
		changed.Displaced, _ = os.ReadFile(temp) // what cannot be read cannot be kept
	}
	return changed
}

func moveToFreeName(from, to string) error {
	switch err := renameIfFree(from, to); {
	case err == nil:
		return nil
	case Exists(to):
		return new(ChangedError)
	}
	return os.Rename(from, to)
}

func (e *Expected) overwrite(path string, data Content) error {
	file, err := Open(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if !holds(path, e.Content) {
		return new(ChangedError)
	}
	if _, err = data.WriteTo(file); err == nil && data.Size() < e.Content.Size() {
		err = file.Truncate(data.Size())
	}
	return cmp.Or(err, file.Sync())
}

// Remove deletes the file at path if it is as expected, by way of the folder scratch.
func (e *Expected) Remove(path, scratch string) error {
	return retryWhileHeld(func() error { return e.remove(path, scratch) })
}

func (e *Expected) remove(path, scratch string) error {
	if !holds(path, e.Content) {
		return new(ChangedError)
	}
	temp := filepath.Join(scratch, randomName())
	if scratch == "" || os.Rename(path, temp) != nil {
		return removeIfThere(path)
	}
	if holds(temp, e.Content) {
		return Remove(temp)
	}
	changed := new(ChangedError)
	if moveToFreeName(temp, path) != nil {
		var err error
		if changed.Displaced, err = os.ReadFile(temp); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return changed
}
