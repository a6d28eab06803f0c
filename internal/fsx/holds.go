package fsx

import (
	"bytes"
	"io/fs"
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
	if !fs.ValidPath(name) || InGit(name) {
		return nil, 0, false
	}
	return readWithoutLinks(t.Abs(name), buffer, withMode)
}
