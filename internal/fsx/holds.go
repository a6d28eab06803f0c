package fsx

import (
	"bytes"
	"io/fs"
)

// Holds reports whether name leads, through no link, to a file with exactly that content. It
// takes about half the time of Resolve and a read, and is false where it cannot tell. It reads
// into scratch.
func (t *Tree) Holds(name string, content []byte, scratch *bytes.Buffer) bool {
	if !fs.ValidPath(name) || InGit(name) {
		return false
	}
	scratch.Reset()
	scratch.Grow(len(content) + 1)
	found, ok := readWithoutLinks(t.Abs(name), scratch.AvailableBuffer()[:len(content)+1])
	return ok && bytes.Equal(found, content)
}
