package fsx

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// WriteFile replaces path in one step, so that a reader, or the next run after a kill, sees
// either the old content or the new. It creates missing folders, writes through a link, and
// keeps the mode and owner of an existing file. A new file gets perm less the umask.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	return write(path, data, ReplaceOptions{Mode: perm, otherWriters: true})
}

// WriteAlone is WriteFile for a file's only writer. A temporary file that has to lie beside
// it has a fixed name, so the next write clears away what a killed one left.
func WriteAlone(path string, data []byte, perm fs.FileMode) error {
	return write(path, data, ReplaceOptions{Mode: perm})
}

func write(path string, data []byte, options ReplaceOptions) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir := filepath.Dir(path)
	if err := MkdirAll(dir); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil {
		options.Mode, options.IgnoreUmask, options.Owner = info.Mode().Perm(), true, OwnerOf(info)
	} else {
		options.Owner = OwnerFor(dir)
	}
	options.Scratch = scratchFor(dir)
	return Replace(path, Bytes(data), options)
}

// WriteNew writes a file that is not there yet, and its missing folders. It uses no temporary
// file, so it is for a folder that nothing reads until it is complete.
func WriteNew(path string, data []byte, perm fs.FileMode) error {
	return CopyNew(path, Bytes(data), perm)
}

// CopyNew is WriteNew for any Content.
func CopyNew(path string, data Content, perm fs.FileMode) error {
	dir := filepath.Dir(path)
	if err := MkdirAll(dir); err != nil {
		return err
	}
	return create(path, data, perm, OwnerFor(dir))
}

const createNew = os.O_WRONLY | os.O_CREATE | os.O_EXCL

func create(path string, data Content, perm fs.FileMode, owner *Owner) error {
	if owner == nil {
		return createPlain(path, data, perm)
	}
	return createFor(owner, path, data, perm)
}

func createFor(owner *Owner, path string, data Content, perm fs.FileMode) error {
	file, err := Open(path, createNew, perm)
	if err != nil {
		return err
	}
	owner.give(file)
	_, err = data.WriteTo(file)
	return cmp.Or(err, file.Close())
}

// ReplaceOptions say how Replace writes.
type ReplaceOptions struct {
	// Scratch is the folder for the temporary file. If it is empty or does not serve, as on
	// another disk, that file is TempBeside the target.
	Scratch     string
	Mode        fs.FileMode
	IgnoreUmask bool
	// Owner gets the file, as far as the system lets us give it away.
	Owner *Owner
	// Precious marks a file that cannot be made again. We wait until it is on disk, and we
	// rewrite it in place if that is the only way to keep its Owner.
	Precious bool
	// Expect, if set, is what must still be at the path. Otherwise the error is a *ChangedError.
	Expect *Expected

	otherWriters bool
}

// Replace writes data to a temporary file and renames that to path. Unlike
// WriteFile it looks at nothing first, which counts over thousands of files.
func Replace(path string, data Content, options ReplaceOptions) error {
	if options.Scratch != "" {
		err := replaceVia(filepath.Join(options.Scratch, randomName()), path, data, options)
		if _, changed := errors.AsType[*ChangedError](err); err == nil || changed {
			return err
		}
	}
	if options.otherWriters {
		return replaceVia(filepath.Join(filepath.Dir(path), "."+randomName()), path, data, options)
	}
	return replaceVia(TempBeside(path), path, data, options)
}

func randomName() string { return strconv.FormatUint(rand.Uint64(), 36) + ".tmp" }

// TempBeside names the temporary file that Replace uses when it has no scratch folder.
func TempBeside(path string) string {
	dir, name := filepath.Split(path)
	return fmt.Sprintf("%s.trellis-gen-%08x.tmp", dir, crc32.ChecksumIEEE([]byte(name)))
}

func replaceVia(temp, path string, data Content, options ReplaceOptions) error {
	file, err := Open(temp, createNew, options.Mode)
	if errors.Is(err, fs.ErrExist) && os.Remove(temp) == nil { // a killed run left it
		file, err = Open(temp, createNew, options.Mode)
	}
	if err != nil {
		return err
	}
	ownerKept := options.Owner.give(file)
	_, err = data.WriteTo(file)
	if err == nil && options.IgnoreUmask {
		err = file.Chmod(options.Mode)
	}
	if err == nil && options.Precious {
		err = file.Sync()
	}
	switch err = cmp.Or(err, file.Close()); {
	case err != nil:
	case options.Expect == nil:
		err = Rename(temp, path)
	case options.Precious && !ownerKept && canWrite(path):
		_ = os.Remove(temp) // it has shown that the disk has room
		err = options.Expect.overwrite(path, data)
	default:
		err = retryWhileHeld(func() error { return options.Expect.replace(temp, path, data) })
	}
	if err != nil {
		_ = os.Remove(temp) // the first error is the one to report
	}
	return err
}

func canWrite(path string) bool {
	file, err := Open(path, os.O_WRONLY, 0)
	return err == nil && file.Close() == nil
}
