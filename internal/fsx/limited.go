package fsx

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// ReadFile reads a regular file of at most limit bytes.
func ReadFile(fsys fs.FS, name string, limit int64) ([]byte, error) {
	data, _, err := ReadFileInfo(fsys, name, limit)
	return data, err
}

// ReadFileInfo is ReadFile that also describes the file.
func ReadFileInfo(fsys fs.FS, name string, limit int64) ([]byte, fs.FileInfo, error) {
	// Opening a pipe would wait for ever, so look first.
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, nil, err
	}
	if err := checkSize(info, limit); err != nil {
		return nil, nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	file, err := fsys.Open(name)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, info, err
}

func checkSize(info fs.FileInfo, limit int64) error {
	if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	if info.Size() > limit {
		return fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	return nil
}
