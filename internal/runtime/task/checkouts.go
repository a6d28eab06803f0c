package task

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// This file makes one project of a repository's worktrees.
//
// An uncommitted task lies in one checkout, and a committed one has a copy in each. One copy is
// the live one, which all checkouts read and change: that of the checkout which changed the task
// last. Nothing is ever copied between checkouts, since a copy would be in the way of git's merge.

// claimsDir holds an empty file for each task that was changed in this checkout. The file's time
// says when. It goes when its worktree is removed, and the task then lives where it did before.
const claimsDir = trellisdir.Runtime + "/claims"

// findCheckouts returns s, then the stores of the project's other checkouts, the main one first.
func (s *Store) findCheckouts() []*Store {
	all := []*Store{s}
	for _, root := range git.InOtherWorktrees(s.Root) {
		if fsx.IsFolder(filepath.Join(root, trellisdir.Name)) {
			all = append(all, Open(root))
		}
	}
	return all
}

// holders returns the checkouts that keep tasks of their own. Where the tasks folder is a link,
// the checkouts have shared it already.
func (s *Store) holders() []*Store {
	if all := s.checkouts(); len(all) > 1 && !fsx.IsLink(s.Abs(Dir)) {
		return all
	}
	return []*Store{s}
}

// at returns the store of the checkout at root.
func (s *Store) at(root string) *Store {
	if root == s.Root || root == "" {
		return s
	}
	if i := slices.IndexFunc(s.checkouts(), func(c *Store) bool { return c.Root == root }); i >= 0 {
		return s.checkouts()[i]
	}
	return Open(root)
}

// dirOf returns the folder of this checkout's copy of a task, active or archived, or "".
func (s *Store) dirOf(name string) string {
	if s.holdsTask(Dir + "/" + name) {
		return Dir + "/" + name
	}
	return s.archivedDir(name)
}

// claim makes this checkout's copy of a task the live one.
func (s *Store) claim(name string) error {
	file := s.Abs(claimsDir + "/" + name)
	touch := func() error { return os.Chtimes(file, time.Time{}, time.Now()) } // finer than the file system's clock
	if touch() == nil {
		return nil
	}
	write := fsx.WriteNew // an empty file is whole at once
	if !fsx.IsFolder(filepath.Dir(file)) {
		write = fsx.WriteFile // which also hides a new runtime folder from git
	}
	if err := write(file, nil, 0o666); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return touch()
}

// homeOf returns the checkout with the live copy of a task, or s if there is none.
// Only the claimants are asked for a claim.
func (s *Store) homeOf(name string, claimants []*Store) *Store {
	var home *Store
	var latest time.Time
	for _, c := range claimants {
		// A claim says nothing once its checkout has switched to a branch without the task.
		if info, err := os.Stat(c.Abs(claimsDir + "/" + name)); err == nil && info.ModTime().After(latest) && c.dirOf(name) != "" {
			home, latest = c, info.ModTime()
		}
	}
	if home != nil {
		for _, c := range []*Store{s, s.main()} {
			if c.pulledArchiving(name, home, latest) {
				return c
			}
		}
		return home
	}
	// The task came through git. Ours counts, unless the main checkout has archived it.
	if main := s.main(); main != s {
		if dir := main.dirOf(name); dir != "" && (path.Dir(dir) != Dir || s.dirOf(name) == "") {
			return main
		}
	}
	return s
}

// pulledArchiving reports whether git has brought this checkout the archiving of a task that is
// still active in the claimant. It has not if the claimant reopened the task.
func (s *Store) pulledArchiving(name string, claimant *Store, claimed time.Time) bool {
	if s == claimant || s.holdsTask(Dir+"/"+name) || s.archivedDir(name) == "" || !claimant.holdsTask(Dir+"/"+name) {
		return false
	}
	file := s.archivedDir(name) + "/" + recordName
	if info, err := os.Stat(s.Abs(file)); err != nil || info.ModTime().Before(claimed) {
		return false
	}
	_, err := git.FileAt(s.Root, git.MergeBase(s.Root, claimant.Root), file)
	return err != nil // the branches parted before it was archived
}

// home is homeOf among all checkouts.
func (s *Store) home(name string) *Store {
	if holders := s.holders(); len(holders) > 1 {
		return s.homeOf(name, holders)
	}
	return s
}

// Named returns the live copy of the task with a folder name, active or archived, or nil.
func (s *Store) Named(name string) *Task {
	if !isTaskDir(Dir + "/" + name) {
		return nil
	}
	home := s.home(name)
	if dir := home.dirOf(name); dir != "" {
		return home.Read(dir)
	}
	return nil
}

// active returns the live copy of the active task with a folder name, or nil.
func (s *Store) active(name string) *Task {
	if dir := Dir + "/" + name; isTaskDir(dir) {
		if home := s.home(name); home.holdsTask(dir) {
			return home.Read(dir)
		}
	}
	return nil
}

// A place is where the live copy of an active task lies.
type place struct {
	name string
	home *Store
}

// places lists the active tasks of all checkouts, sorted by name.
func (s *Store) places() []place {
	holders := s.holders()
	folders, claimants := map[place]bool{}, map[string][]*Store{}
	var names []string
	for _, c := range holders {
		for _, name := range c.folders(Dir) {
			if name != path.Base(ArchiveDir) {
				folders[place{name, c}], names = true, append(names, name)
			}
		}
		if len(holders) > 1 {
			claims, _ := os.ReadDir(c.Abs(claimsDir)) // missing until the first change
			for _, claim := range claims {
				claimants[claim.Name()] = append(claimants[claim.Name()], c)
			}
		}
	}
	slices.Sort(names)
	var places []place
	for _, name := range slices.Compact(names) {
		p := place{name, s}
		if claims := claimants[name]; len(claims) == 1 && folders[place{name, claims[0]}] &&
			s.archivedDir(name) == "" && s.main().archivedDir(name) == "" {
			p.home = claims[0] // the usual case, which needs no look at the disk
		} else if len(holders) > 1 {
			p.home = s.homeOf(name, claims)
		}
		if folders[p] {
			places = append(places, p)
		}
	}
	return places
}

// Show returns the path by which a user or an agent in this checkout reaches a task's folder.
func (s *Store) Show(t *Task) string { return s.show(t.Root, t.Dir) }

// show returns a path of the checkout at root as it is, or absolute if that is another checkout.
func (s *Store) show(root, rel string) string {
	if root == s.Root || root == "" {
		return rel
	}
	return filepath.ToSlash(filepath.Join(root, rel))
}

// takeOver returns this checkout's copy of a task if that lacks none of the live copy's changes,
// and else the live copy. So a committed task is changed on the branch that does its work.
func (s *Store) takeOver(t *Task) *Task {
	home := s.at(t.Root)
	if home == s || s.dirOf(t.Name) != t.Dir {
		return t
	}
	complete := true
	err := fs.WalkDir(os.DirFS(home.Root), t.Dir, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !trellisdir.IsLitter(entry.Name()) && home.isAheadOf(s, file) {
			complete = false
			return fs.SkipAll
		}
		return err
	})
	if own := s.Read(t.Dir); err == nil && complete && own.Err == nil {
		return own
	}
	return t
}

// isAheadOf reports whether this checkout has changed a file since its branch and the other's
// parted, in a way that the other lacks. File times cannot tell, since git sets them anew.
func (s *Store) isAheadOf(other *Store, file string) bool {
	own, err := s.readText(file)
	theirs, otherErr := other.readText(file)
	if err != nil || otherErr != nil {
		return s.exists(file) && !other.exists(file)
	}
	same := func(a, b string) bool {
		return strings.TrimSpace(strings.ReplaceAll(a, "\r\n", "\n")) == strings.TrimSpace(strings.ReplaceAll(b, "\r\n", "\n"))
	}
	if same(own, theirs) {
		return false
	}
	before, err := git.FileAt(s.Root, cmp.Or(git.MergeBase(s.Root, other.Root), "HEAD"), file)
	return err != nil || !same(own, before)
}

// holderOf returns the checkout whose copy of a file is the one to use for a task. That is this
// checkout for the project's files, and the live copy for the task's own, unless they were
// edited here: an agent in a worktree may not be allowed to write outside it.
func (s *Store) holderOf(t *Task, rel string) *Store {
	home := s.at(t.Root)
	switch {
	case home == s || s.exists(rel) && !home.exists(rel):
		return s
	case !strings.HasPrefix(rel, t.Dir+"/") && (s.exists(rel) || !home.exists(rel)):
		return s
	case s.isAheadOf(home, rel):
		return s
	}
	return home
}
