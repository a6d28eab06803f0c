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
	switch fsys := fsys.(type) {
	case *Tree:
		return fsys.read(name, limit)
	case subTree:
		return fsys.tree.read(fsys.dir+"/"+name, limit)
	}
	file, info, err := openRegular(fsys, name, limit)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, info, err
}

// openRegular opens a regular file of at most limit bytes.
func openRegular(fsys fs.FS, name string, limit int64) (fs.File, fs.FileInfo, error) {
	// Opening a pipe would wait for ever, so look first.
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, nil, err
	}
	if err := checkSize(info, limit); err != nil {
		return nil, nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	file, err := fsys.Open(name)
	return file, info, err
}

// read looks the file up once, where Stat and Open would each do so.
func (t *Tree) read(name string, limit int64) ([]byte, fs.FileInfo, error) {
	resolved, info, err := t.existing(name)
	if err != nil {
		return nil, nil, err
	}
	if err := checkSize(info, limit); err != nil {
		return nil, nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	data, err := ReadInto(make([]byte, info.Size()), t.Abs(resolved))
	return data, info, err
}

// A subTree is a folder of a Tree.
type subTree struct {
	fs.FS
	tree *Tree
	dir  string
}

// ReadDir implements fs.ReadDirFS.
func (s subTree) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(s.FS, name) }

// Sub is fs.Sub for a valid name. In a Tree it keeps ReadFile quick.
func Sub(fsys fs.FS, dir string) fs.FS {
	sub, _ := fs.Sub(fsys, dir)
	if tree, ok := fsys.(*Tree); ok {
		return subTree{sub, tree, dir}
	}
	return sub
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

// Peek is ReadFile for a caller that keeps none of the bytes once use has returned. A small file
// in a folder of a Tree then takes fewer system calls, and no memory.
func Peek(fsys fs.FS, name string, limit int64, use func(data []byte)) error {
	buffer := copyBuffers.Get().(*[copyBufferBytes]byte)
	defer copyBuffers.Put(buffer)
	if data, ok := readSmall(fsys, name, buffer[:]); ok && int64(len(data)) <= limit {
		use(data)
		return nil
	}
	data, err := ReadFile(fsys, name, limit)
	if err == nil {
		use(data)
	}
	return err
}
