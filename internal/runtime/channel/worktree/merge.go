package worktree

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A Merge says how to bring a worktree's work in.
type Merge struct {
	// Message is that of the commit that takes what the worker left uncommitted.
	Message string
	// Env is added to the environment of that commit's git hooks.
	Env []string
	// Ready judges the worktree as the worker left it.
	Ready func() error
	// Gate judges the worktree once it holds both sides. Base is the checkout's commit.
	Gate func(base string) error
}

// Merged describes a merge that was made. Without Files there was nothing to merge.
type Merged struct {
	Into   string   `json:"into"`
	Commit string   `json:"commit"`
	Files  []string `json:"files"`
}

// A ConflictError says that both sides have changed the same lines.
type ConflictError struct {
	Files []string
	// Command brings the checkout's side into the worktree, with conflict markers.
	Command string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("conflict in %s; nothing was merged, and both sides are as they were\n"+
		"To resolve it, run `%s`, have the worker edit those files, and merge again", Abridge(e.Files), e.Command)
}

// Merge commits the worktree's work, joins it with the checkout's branch in the worktree, and
// moves the checkout forward to the result if that passes the gate.
func (w *Worktree) Merge(m Merge) (Merged, error) {
	const firstWithMergeTree = 38
	if err := cmp.Or(w.mustExist(), git.Require(firstWithMergeTree)); err != nil {
		return Merged{}, err
	}
	unlock, err := fsx.Lock(filepath.Join(filepath.Dir(w.Dir), ".merge-lock"))
	if err != nil {
		return Merged{}, err
	}
	defer unlock()
	target, err := head(w.Checkout)
	merged := Merged{Into: cmp.Or(git.Branch(w.Checkout), "HEAD"), Commit: target, Files: []string{}}
	if err = cmp.Or(err, w.checkBranches()); err != nil || w.CheckMerged() == nil {
		return merged, err
	}
	if err := m.Ready(); err != nil {
		return merged, err
	}
	if err := w.commit(m); err != nil {
		return merged, err
	}
	if merged.Commit, err = w.join(target); err != nil {
		return merged, err
	}
	if err := m.Gate(target); err != nil {
		return merged, err
	}
	if merged.Files, err = git.Paths(w.Dir, "diff", "-z", "--name-only", "--no-renames", target, merged.Commit, "--"); err != nil {
		return merged, err
	}
	if err := fastForward(w.Checkout, merged.Commit); err != nil {
		return merged, fmt.Errorf("%s cannot take the work, which is safe on the branch %s: %w", w.Checkout, w.Branch, err)
	}
	return merged, nil
}

// checkBranches refuses a merge that would bring in more than the worker's work, or less.
func (w *Worktree) checkBranches() error {
	if git.Branch(w.Dir) != w.Branch {
		return fmt.Errorf("the worktree %s has left its branch %s; go back to that, or merge with git", w.Dir, w.Branch)
	}
	if git.Branch(w.Checkout) != w.BaseBranch && !git.Contains(w.Checkout, "HEAD", w.Base) {
		return fmt.Errorf("the worker began on %s, which %s has left; go back to that, or merge the branch %s with git",
			cmp.Or(w.BaseBranch, w.Base), w.Checkout, w.Branch)
	}
	return nil
}

// commit puts what is uncommitted on the worker's branch, which also ends a merge under way there.
func (w *Worktree) commit(m Merge) error {
	_, changed, err := status(w.Dir)
	merging := w.merging()
	if err != nil || len(changed) == 0 && !merging {
		return err
	}
	unresolved := slices.DeleteFunc(changed, func(name string) bool { return !merging || !w.hasMarkers(name) })
	if len(unresolved) > 0 {
		return fmt.Errorf("there are still conflict markers in %s, in %s", Abridge(unresolved), w.Dir)
	}
	if _, err := git.Run(w.Dir, "add", "--all"); err != nil {
		return err
	}
	if _, err := git.Run(w.Dir, "diff", "--cached", "--quiet"); err == nil && !merging {
		return fmt.Errorf("%s has changes that git cannot commit, as in a submodule", w.Dir)
	}
	cmd := git.Command(w.Dir, "commit", "--quiet", "--message", m.Message)
	cmd.Env = append(os.Environ(), m.Env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("the worker's files could not be committed in %s:\n%s", w.Dir, bytes.TrimSpace(out))
	}
	return nil
}

func (w *Worktree) hasMarkers(name string) bool {
	data, _ := os.ReadFile(filepath.Join(w.Dir, filepath.FromSlash(name))) // a deleted file has none
	data = append([]byte("\n"), data...)
	return bytes.Contains(data, []byte("\n<<<<<<< ")) && bytes.Contains(data, []byte("\n>>>>>>> "))
}

// join moves the worktree forward to a commit that holds both its work and target. The merge is
// made in git's store alone, so a conflict touches no file.
func (w *Worktree) join(target string) (commit string, err error) {
	tip, err := head(w.Dir)
	if err != nil || git.Contains(w.Dir, tip, target) {
		return tip, err
	}
	out, err := git.Command(w.Dir, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", target, tip).Output()
	fields := strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
	if failure, failed := errors.AsType[*exec.ExitError](err); failed && failure.ExitCode() == 1 && len(fields) > 0 {
		side := cmp.Or(git.Branch(w.Checkout), target)
		return "", &ConflictError{Files: fields[1:], Command: text.ShellWords("git", "-C", w.Dir, "merge", side)}
	} else if failed {
		return "", fmt.Errorf("git merge-tree: %s", bytes.TrimSpace(failure.Stderr))
	} else if err != nil {
		return "", err
	}
	args := []string{"commit-tree", fields[0], "-p", target, "-p", tip, "-m", "Merge branch '" + w.Branch + "'"}
	if signs, _ := git.Run(w.Dir, "config", "--type=bool", "commit.gpgSign"); signs == "true" {
		args = append(args, "--gpg-sign") // commit-tree does not read that setting
	}
	if commit, err = git.Run(w.Dir, args...); err != nil {
		return "", err
	}
	return commit, fastForward(w.Dir, commit)
}

// fastForward fails rather than touch a file that has changes, whatever git's settings say.
func fastForward(dir, commit string) error {
	_, err := git.Run(dir, "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", commit)
	return err
}
