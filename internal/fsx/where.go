package fsx

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Exists reports whether anything is at path. A link counts, even a broken one.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// ExistsIn reports whether name leads to a file or folder of fsys.
func ExistsIn(fsys fs.FS, name string) bool {
	_, err := fs.Stat(fsys, name)
	return err == nil
}

// IsFolder reports whether path is a folder, or a link to one.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsLink reports whether path is a symbolic link.
func IsLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// Within returns the path from dir to file, with forward slashes, and reports
// whether file lies in dir. It compares names only, and follows no link.
func Within(dir, file string) (rel string, inside bool) {
	rel, err := filepath.Rel(dir, file)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// InGit reports whether a slash-separated path is a .git folder or goes through
// one. It ignores letter case, as the usual file systems of macOS and Windows do.
func InGit(rel string) bool {
	for part := range strings.SplitSeq(rel, "/") {
		if strings.EqualFold(part, ".git") {
			return true
		}
	}
	return false
}

// WithinOutsideGit reports whether file lies in dir, and in no .git folder there.
func WithinOutsideGit(dir, file string) bool {
	rel, inside := Within(dir, file)
	return inside && !InGit(rel)
}

// IsWorkTreeTop reports whether dir has git's folder, or a file that points to it. Like git, it
// passes over a .git folder with no HEAD, such as the empty one that a sandbox can leave.
func IsWorkTreeTop(dir string) bool {
	git := filepath.Join(dir, ".git")
	if info, err := os.Stat(git); err != nil || !info.IsDir() {
		return err == nil
	}
	_, err := os.Lstat(filepath.Join(git, "HEAD"))
	return !errors.Is(err, fs.ErrNotExist)
}

// WorkTreeTop returns the top folder of the git work tree that holds the
// absolute path dir, or "" if there is none. It does not run git.
func WorkTreeTop(dir string) string {
	for ; dir != ""; dir = filepath.Dir(dir) {
		if IsWorkTreeTop(dir) {
			return dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}
