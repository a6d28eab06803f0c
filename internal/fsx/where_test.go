package fsx

import (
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
