package git

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// This file finds worktrees by reading git's own files, since hooks have no time to start git.

// A Checkout is one worktree of a repository: the main one, or a linked one.
type Checkout struct {
	Top       string // its top folder
	GitDir    string // the folder with its HEAD and index
	CommonDir string // the folder with the config, hooks and refs that all worktrees share
}

// Locate returns the checkout that holds the absolute path, which need not exist.
// Outside a repository it returns the zero Checkout.
func Locate(path string) Checkout {
	top := fsx.WorkTreeTop(path)
	if top == "" {
		return Checkout{}
	}
	c := Checkout{Top: top, GitDir: filepath.Join(top, ".git")}
	c.CommonDir = c.GitDir
	if !fsx.IsFolder(c.GitDir) { // a linked worktree or a submodule
		if dir := pathIn(top, ".git"); dir != "" {
			c.GitDir, c.CommonDir = dir, dir
		}
		if dir := pathIn(c.GitDir, "commondir"); dir != "" {
			c.CommonDir = dir
		}
	}
	return c
}

// Linked reports whether the checkout was made by `git worktree add`.
func (c Checkout) Linked() bool { return c.GitDir != c.CommonDir }

// SameRepository reports whether two checkouts are worktrees of one repository.
func (c Checkout) SameRepository(other Checkout) bool {
	return c.Top != "" && other.Top != "" && sameFolder(c.CommonDir, other.CommonDir)
}

// Main returns the top folder of the repository's main checkout, or "" if it has none,
// as a bare repository does.
func (c Checkout) Main() string {
	if !c.Linked() {
		return c.Top
	}
	if filepath.Base(c.CommonDir) == ".git" {
		return filepath.Dir(c.CommonDir)
	}
	// A submodule's git folder lies elsewhere, and its config names the checkout.
	for line := range strings.Lines(readSmall(c.CommonDir, "config")) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "worktree" {
			return from(c.CommonDir, strings.Trim(strings.TrimSpace(value), `"`))
		}
	}
	return ""
}

// Worktrees lists the repository's checkouts, the main one first. It leaves out those whose
// folder is gone. The entry for c is c itself, also if c was reached through a link.
func (c Checkout) Worktrees() []Checkout {
	if c.Top == "" {
		return nil
	}
	var all []Checkout
	if main := c.Main(); main != "" {
		all = append(all, Checkout{main, c.CommonDir, c.CommonDir})
	}
	entries, _ := os.ReadDir(filepath.Join(c.CommonDir, "worktrees")) // most repositories have none
	for _, entry := range entries {
		dir := filepath.Join(c.CommonDir, "worktrees", entry.Name())
		if dir == c.GitDir {
			all = append(all, c)
		} else if dotGit := pathIn(dir, "gitdir"); dotGit != "" && fsx.Exists(dotGit) {
			all = append(all, Checkout{filepath.Dir(dotGit), dir, c.CommonDir})
		}
	}
	return all
}

// InMain returns the path that dir has in the main checkout, or "" if there is no such
// checkout. Outside a repository it returns dir.
func InMain(dir string) string {
	c := Locate(dir)
	if !c.Linked() {
		return dir
	}
	if main := c.Main(); main != "" {
		return filepath.Join(main, strings.TrimPrefix(dir, c.Top))
	}
	return ""
}

// InOtherWorktrees returns the path that dir has in each other checkout of its repository,
// the main one first. A checkout on another branch may have nothing there.
func InOtherWorktrees(dir string) []string {
	c := Locate(dir)
	var paths []string
	for _, other := range c.Worktrees() {
		if other.GitDir != c.GitDir {
			paths = append(paths, filepath.Join(other.Top, strings.TrimPrefix(dir, c.Top)))
		}
	}
	return paths
}

// pathIn returns the path that one of git's one-line files names, or "".
func pathIn(dir, name string) string {
	path := strings.TrimPrefix(strings.TrimRight(readSmall(dir, name), "\r\n"), "gitdir: ")
	if path == "" {
		return ""
	}
	return from(dir, path)
}

func readSmall(dir, name string) string {
	data, _ := fsx.ReadFile(os.DirFS(dir), name, 1<<20) // a missing file says nothing
	return string(data)
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	if strings.HasPrefix(path, "/") { // on Windows, git takes this from the top of the drive
		dir = filepath.VolumeName(dir)
	}
	return filepath.Join(dir, path)
}

func sameFolder(a, b string) bool {
	if a == b {
		return true
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
