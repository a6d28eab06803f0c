package fsx

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// IgnoresCase reports whether the disk finds the file or folder at path under its name in
// capitals too. The system does not tell: a Mac can heed letter case, and Linux can mount a
// disk that ignores it. The name must have small letters.
func IgnoresCase(path string) bool {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if !Exists(filepath.Join(dir, strings.ToUpper(name))) || !Exists(path) {
		return false
	}
	// Some such disks number a file anew for each spelling, so os.SameFile cannot tell.
	names := NamesIn(dir)
	return !slices.Contains(names, name) || !slices.Contains(names, strings.ToUpper(name))
}

// Spells reports whether the disk has a name, as Resolve gives it, in exactly that letter case.
func (t *Tree) Spells(name string) bool {
	for ; name != "." && !t.isMount(name); name = path.Dir(name) {
		if t.home != nil && !strings.Contains(name, "/") {
			break // "~" or "@"
		}
		if !slices.Contains(NamesIn(t.Abs(path.Dir(name))), path.Base(name)) {
			return false
		}
	}
	return true
}
