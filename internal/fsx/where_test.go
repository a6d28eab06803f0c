package fsx

import (
	"errors"
	"path/filepath"
	"testing"
)

func TestWithinOutsideGit(t *testing.T) {
	dir := t.TempDir()
	for name, want := range map[string]bool{
		"a.go": true, ".github/ci.yml": true, ".gitignore": true,
		".git": false, ".git/config": false, ".GIT/config": false, "sub/.Git/HEAD": false, "../a.go": false,
	} {
		if got := WithinOutsideGit(dir, filepath.Join(dir, name)); got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestAnEmptyGitFolderIsNoRepository(t *testing.T) {
	top := t.TempDir()
	empty, linked := filepath.Join(top, "empty"), filepath.Join(top, "linked")
	if err := errors.Join(WriteNew(filepath.Join(top, ".git", "HEAD"), nil, 0o666), MkdirAll(filepath.Join(empty, ".git")),
		WriteNew(filepath.Join(linked, ".git"), []byte("gitdir: ../.git/worktrees/linked\n"), 0o666)); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]string{top: top, empty: top, linked: linked} {
		if got := WorkTreeTop(dir); got != want {
			t.Errorf("the top of %s is %s, want %s", dir, got, want)
		}
	}
}
