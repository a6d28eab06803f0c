package fsx

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// A Stage is a new folder that is filled out of sight, and then moved into place whole. That
// spares each of its files a temporary name and a rename, a third of the cost of writing it.
type Stage struct{ temp, target string }

// NewStage gives the folder target a place in scratch. It returns nil if a folder made there would not
// belong to the same people as one made in place.
func NewStage(scratch, target string) *Stage {
	parent := filepath.Dir(target)
	inPlace, placeErr := os.Stat(parent)
	aside, asideErr := os.Stat(scratch)
	if placeErr != nil || asideErr != nil || OwnerFor(parent) != nil || sharedWithUs(parent) != nil ||
		(inPlace.Mode()|aside.Mode())&fs.ModeSetgid != 0 {
		return nil
	}
	return &Stage{filepath.Join(scratch, randomName()), target}
}

// aside is where a path at or below the target lies until the stage is finished.
func (s *Stage) aside(path string) string { return s.temp + path[len(s.target):] }

// MakeFolder makes a folder at or below the target, with its parents.
func (s *Stage) MakeFolder(dir string) error {
	err := makeFolder(s.aside(dir))
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(s.aside(dir), 0o777)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Write makes a file below the target.
func (s *Stage) Write(path string, content Content, perm fs.FileMode) error {
	return create(s.aside(path), content, perm, nil)
}

// Finish moves the folder into place, unless something is there by now.
func (s *Stage) Finish() error { return moveToFreeName(s.temp, s.target) }

// Discard removes a stage that is not finished.
func (s *Stage) Discard() { _ = os.RemoveAll(s.temp) } // Sweep takes what stays
