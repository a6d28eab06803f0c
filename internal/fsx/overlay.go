package fsx

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"time"
)

// An Overlay is a Tree as it would be if some files were written or removed.
// Links lead to the new files as they would on disk.
type Overlay struct {
	*Tree
	files   map[string]*Planned
	folders map[string]map[string]fs.DirEntry // the new entries of each folder
}

// Planned is a file that is yet to be written.
type Planned struct {
	Content Content
	Mode    fs.FileMode
}

// With returns the tree with some files changed. Their names are those that
// Resolve gives, and a nil file is removed.
func (t *Tree) With(files map[string]*Planned) *Overlay {
	o := &Overlay{Tree: t, files: files, folders: map[string]map[string]fs.DirEntry{}}
	for name, file := range files {
		for isNew := file != nil; isNew && name != "."; name, file = path.Dir(name), nil {
			entries := o.folders[path.Dir(name)]
			if isNew = entries == nil; isNew {
				entries = map[string]fs.DirEntry{}
				o.folders[path.Dir(name)] = entries
			}
			entries[path.Base(name)] = fs.FileInfoToDirEntry(plannedInfo{path.Base(name), file})
		}
	}
	return o
}

// Changes reports whether a file, named as by Resolve, is written or removed.
func (o *Overlay) Changes(resolved string) bool {
	_, changed := o.files[resolved]
	return changed
}

// Resolve is Tree.Resolve with the changes made.
func (o *Overlay) Resolve(name string) (resolved string, info fs.FileInfo, err error) {
	if resolved = name; o.files[name] == nil {
		resolved, info, err = o.Tree.Resolve(name)
	}
	switch file, changed := o.files[resolved]; {
	case changed && file == nil:
		info = nil
	case changed, info == nil && o.folders[resolved] != nil:
		info = plannedInfo{path.Base(resolved), file}
	}
	return resolved, info, err
}

// Stat implements fs.StatFS.
func (o *Overlay) Stat(name string) (fs.FileInfo, error) {
	_, info, err := o.Resolve(name)
	if err == nil && info == nil {
		err = &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return info, err
}

// Open implements fs.FS.
func (o *Overlay) Open(name string) (fs.File, error) {
	resolved, info, err := o.Resolve(name)
	switch planned, isPlanned := info.(plannedInfo); {
	case err != nil:
		return nil, err
	case info == nil:
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	case isPlanned && planned.file != nil:
		if stored, ok := planned.file.Content.(*Stored); ok {
			return stored.FS.Open(stored.Name)
		}
		content, err := ReadAll(planned.file.Content)
		return plannedFile{bytes.NewReader(content), planned}, err
	case isPlanned:
		return plannedFile{new(bytes.Reader), planned}, nil
	}
	return Open(o.Abs(resolved), os.O_RDONLY, 0)
}

// ReadDir implements fs.ReadDirFS.
func (o *Overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	resolved, info, err := o.Resolve(name)
	var onDisk []fs.DirEntry
	if _, isPlanned := info.(plannedInfo); err == nil && !isPlanned {
		onDisk, err = o.list(resolved)
	}
	if len(o.files) == 0 {
		return onDisk, err
	}
	byName := map[string]fs.DirEntry{}
	maps.Copy(byName, o.folders[resolved])
	for _, entry := range onDisk {
		if !o.Changes(path.Join(resolved, entry.Name())) {
			byName[entry.Name()] = entry
		}
	}
	entries := make([]fs.DirEntry, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		entries = append(entries, byName[name])
	}
	return entries, err
}

// list reads a folder on disk once for all the overlays of a tree.
func (o *Overlay) list(resolved string) ([]fs.DirEntry, error) {
	if known, ok := o.listings.Load(resolved); ok {
		return known.([]fs.DirEntry), nil
	}
	entries, err := fs.ReadDir(o.Tree, resolved)
	if err == nil {
		o.listings.Store(resolved, entries)
	}
	return entries, err
}

// Read is ReadFileInfo with fewer system calls.
func (o *Overlay) Read(name string, limit int64) ([]byte, fs.FileInfo, error) {
	resolved, info, err := o.Resolve(name)
	if _, isPlanned := info.(plannedInfo); err != nil || info == nil || isPlanned || checkSize(info, limit) != nil {
		return ReadFileInfo(o, name, limit)
	}
	data, err := ReadInto(make([]byte, info.Size()), o.Abs(resolved))
	return data, info, err
}

// A plannedInfo describes a planned file or, without one, a folder.
type plannedInfo struct {
	name string
	file *Planned
}

func (i plannedInfo) Name() string       { return i.name }
func (i plannedInfo) IsDir() bool        { return i.file == nil }
func (i plannedInfo) ModTime() time.Time { return time.Time{} }
func (i plannedInfo) Sys() any           { return nil }

func (i plannedInfo) Size() int64 {
	if i.file == nil {
		return 0
	}
	return i.file.Content.Size()
}

func (i plannedInfo) Mode() fs.FileMode {
	if i.file == nil {
		return fs.ModeDir | 0o777
	}
	return i.file.Mode
}

type plannedFile struct {
	*bytes.Reader
	info plannedInfo
}

func (f plannedFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f plannedFile) Close() error               { return nil }
