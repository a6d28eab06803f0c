package fsx

import (
	"bytes"
	"io/fs"
	"strings"
)

// Holds reports whether name leads, through no link, to a file with exactly that content, and
// with a mode that is accepted, if accepts is not nil. It takes about half the time of Resolve
// and a read, and is false where it cannot tell. It reads into scratch.
func (t *Tree) Holds(name string, content []byte, scratch *bytes.Buffer, accepts func(fs.FileMode) bool) bool {
	scratch.Reset()
	scratch.Grow(len(content) + 1)
	found, mode, ok := t.readStart(name, scratch.AvailableBuffer()[:len(content)+1], accepts != nil)
	return ok && bytes.Equal(found, content) && (accepts == nil || accepts(mode))
}

// readStart reads as much of a file as fits in buffer, if no link leads to it.
func (t *Tree) readStart(name string, buffer []byte, withMode bool) (data []byte, mode fs.FileMode, ok bool) {
	if !fs.ValidPath(name) || InGit(name) || strings.Contains(name, "\x00") {
		return nil, 0, false
	}
	path := make([]byte, 0, 512) // on the stack, since a check makes many thousands
	if t.home == nil {
		path = append(append(append(path, t.root...), '/'), name...)
	} else {
		path = append(path, t.Abs(name)...)
	}
	return readWithoutLinks(append(path, 0), buffer, withMode)
}

// readSmall reads a file in a folder of a Tree, if it is smaller than buffer and no link leads to it.
func readSmall(fsys fs.FS, name string, buffer []byte) (data []byte, ok bool) {
	if sub, inTree := fsys.(subTree); inTree {
		data, _, ok = sub.tree.readStart(sub.dir+"/"+name, buffer, false)
	}
	return data, ok && len(data) < len(buffer)
}
