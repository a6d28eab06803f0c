package fsx

import (
	"bytes"
	"io/fs"
	"slices"
	"strings"
)

// Linux can open a path in one call that refuses links, where Resolve looks at each folder first.
// That halves the cost of a small file. Whatever fails here is left to Resolve.

// Holds reports whether name leads, through no link, to a file with exactly that content, and
// with a mode that is accepted, if accepts is not nil. It is false where it cannot tell. It reads
// into scratch.
func (t *Tree) Holds(name string, content []byte, scratch *bytes.Buffer, accepts func(fs.FileMode) bool) bool {
	scratch.Reset()
	scratch.Grow(len(content) + 1)
	found, mode, ok := t.readStart(name, scratch.AvailableBuffer()[:len(content)+1], accepts != nil)
	return ok && bytes.Equal(found, content) && (accepts == nil || accepts(mode))
}

// readSmall reads a file in a folder of a Tree, if it is smaller than buffer and no link leads to it.
func readSmall(fsys fs.FS, name string, buffer []byte) (data []byte, ok bool) {
	if sub, inTree := fsys.(subTree); inTree {
		data, _, ok = sub.tree.readStart(sub.dir+"/"+name, buffer, false)
	}
	return data, ok && len(data) < len(buffer)
}

// ReadDir implements fs.ReadDirFS.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	if dir := t.openFolder(name); dir != nil {
		entries, err := dir.ReadDir(-1)
		if _ = dir.Close(); err == nil {
			t.folders.Store(name, folder{target: name, exists: true})
			slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
			return entries, nil
		}
	}
	return fs.ReadDir(struct{ fs.FS }{t}, name) // the wrapper hides this method
}
