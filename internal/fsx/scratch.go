package fsx

import (
	"os"
	"path"
	"path/filepath"
	"time"
)

// RuntimeDir is the folder of a project that git never shows.
const RuntimeDir = ".trellis/.runtime"

// Scratch returns the project's folder for temporary files, where those of a killed command
// stay out of git's sight. It is "" if the folder cannot be made.
func (t *Tree) Scratch() string {
	name, _, err := t.Resolve(RuntimeDir + "/tmp")
	if err != nil {
		return ""
	}
	dir := t.Abs(name)
	if HideFromGit(filepath.Dir(dir)) != nil || MkdirAll(dir) != nil {
		return ""
	}
	return dir
}

// scratchFor returns the scratch folder of the project that holds dir, or "" if git would not
// show a file in dir anyway.
func scratchFor(dir string) string {
	dir, _ = filepath.Abs(dir)
	top := WorkTreeTop(dir)
	if top == "" || !WithinOutsideGit(top, dir) {
		return ""
	}
	for ; !IsFolder(filepath.Join(dir, path.Dir(RuntimeDir))); dir = filepath.Dir(dir) {
		if dir == top {
			return ""
		}
	}
	tree, err := OpenTree(dir)
	if err != nil {
		return ""
	}
	return tree.Scratch()
}

// HideFromGit makes a folder if it is missing, and makes git ignore it and all in it.
func HideFromGit(dir string) error {
	file := filepath.Join(dir, ".gitignore")
	if Exists(file) {
		return nil
	}
	// Git never lists a file called .git, so a kill at any step leaves nothing to show.
	temp := filepath.Join(dir, randomName(), ".git")
	defer os.RemoveAll(filepath.Dir(temp))
	if err := WriteNew(temp, []byte("*\n"), 0o666); err != nil {
		return err
	}
	if err := os.Rename(temp, file); !Exists(file) { // another process may have been first
		return err
	}
	return nil
}

// Sweep removes from a scratch folder what is too old to be in use.
func Sweep(scratch string) {
	entries, _ := os.ReadDir(scratch) // at worst it stays
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && path.Ext(entry.Name()) == ".tmp" && time.Since(info.ModTime()) > time.Hour {
			_ = os.RemoveAll(filepath.Join(scratch, entry.Name()))
		}
	}
}

// NewFolderIn makes a folder with a new name in a scratch folder, and returns "" if it cannot.
func NewFolderIn(scratch string) string {
	dir := filepath.Join(scratch, randomName())
	if MkdirAll(dir) != nil {
		return ""
	}
	return dir
}
