package task

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/git"
)

// This file tells a task that is done from one whose work has also reached this checkout.

// markDone sets the fields that end a task. If the work was done in a linked worktree and the
// task lies elsewhere, the two do not travel together, so it records the work's commit.
func (s *Store) markDone(t *Task, fields ...field) error {
	if t.Root != s.Root && s.main() != s && t.takesMeta() {
		if head := git.Head(s.Root); head != "" {
			return s.rewriteMeta(t, record{{endCommitKey, head}}, fields...)
		}
	}
	return s.rewrite(t, fields...)
}

// unmergedIn returns the root of a checkout that has the work of a finished task while this one
// lacks it, or "".
func (s *Store) unmergedIn(t *Task) string {
	others := s.checkouts()[1:]
	if len(others) == 0 {
		return ""
	}
	if commit := t.meta().EndCommit.hash(); commit != "" {
		if git.Contains(s.Root, "HEAD", commit) {
			return ""
		}
		// A squash or a rebase leaves the commit in no checkout, once its worktree has gone.
		if i := slices.IndexFunc(others, func(c *Store) bool { return git.Contains(c.Root, "HEAD", commit) }); i >= 0 {
			return others[i].Root
		}
	}
	if dir := s.dirOf(t.Name); t.Root == s.Root || dir != "" && s.Read(dir).Done() {
		return ""
	}
	if head := git.Head(t.Root); head == "" || git.Contains(s.Root, "HEAD", head) {
		return ""
	}
	return t.Root
}
