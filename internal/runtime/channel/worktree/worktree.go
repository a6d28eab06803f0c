// Package worktree gives a worker a git branch and folder of its own, shows what it has done
// there, and merges that into the checkout that it came from.
//
// No step resets, stashes or forces. Work only moves forward, from files to a commit on the
// worker's branch and from there to the checkout, so a command that is killed loses nothing.
package worktree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// folder holds the worktrees. It lies in the project, since clients trust what is below a
// trusted folder, and in the main checkout, since git removes a linked one with all that it ignores.
const folder = trellisdir.Name + "/worktrees"

const branchPrefix = "channel/"

// A Worktree is a worker's copy of a repository.
type Worktree struct {
	Dir    string `json:"dir"`
	Branch string `json:"branch"`
	// Checkout is the top of the work tree that it was made from, and is merged into.
	Checkout string `json:"checkout"`
	// BaseBranch and Base are the branch and the commit that Checkout had then.
	BaseBranch string `json:"baseBranch"`
	Base       string `json:"base"`
}

// Create makes a worktree of the last commit, for the project at root. It never takes over a
// folder or a branch that exists, and clears away the half-made ones of a killed command.
func Create(root, channel, worker string) (*Worktree, error) {
	w := &Worktree{Checkout: fsx.WorkTreeTop(root), BaseBranch: git.Branch(root)}
	var err error
	if w.Base, err = head(root); err != nil || w.Checkout == "" {
		return nil, fmt.Errorf("--worktree needs a git repository with a commit, and %s is in none", root)
	}
	parent := filepath.Join(root, filepath.FromSlash(folder))
	if main := git.InMain(root); main != "" && fsx.IsFolder(filepath.Join(main, trellisdir.Name)) {
		parent = filepath.Join(main, filepath.FromSlash(folder))
	}
	unlock, err := fsx.Lock(filepath.Join(parent, ".lock"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := fsx.WriteFile(filepath.Join(parent, ".gitignore"), []byte("*\n"), 0o666); err != nil {
		return nil, err
	}
	first := strings.ReplaceAll(channel+"-"+worker, ".", "-") // git refuses some dots in a branch
	for n, name := 2, first; ; n, name = n+1, fmt.Sprintf("%s-%d", first, n) {
		w.Dir, w.Branch = filepath.Join(parent, name), branchPrefix+name
		if !fsx.Exists(w.Dir) && !git.HasBranch(root, w.Branch) {
			break
		}
	}
	// The name is chosen first, since the killed command's git may still be at work under the old one.
	note := filepath.Join(parent, makingNote)
	clearHalfMade(note, w.Checkout)
	if err := fsx.WriteFile(note, []byte(filepath.Base(w.Dir)+" "+w.Base), 0o666); err != nil {
		return nil, err
	}
	if _, err := git.Run(root, "worktree", "add", "--quiet", "--no-track", "-b", w.Branch, w.Dir, w.Base); err != nil {
		return nil, err
	}
	return w, fsx.Remove(note)
}

func head(dir string) (string, error) { return git.Run(dir, "rev-parse", "--verify", "HEAD") }

// Path returns the worktree's counterpart of a path in the checkout.
func (w *Worktree) Path(inCheckout string) string {
	rel, _ := fsx.Within(w.Checkout, inCheckout)
	return filepath.Join(w.Dir, filepath.FromSlash(rel))
}

// Exists reports whether the folder is still a worktree. If it is not, git would take a command
// that is run there for one about the checkout around it.
func (w *Worktree) Exists() bool { return fsx.Exists(filepath.Join(w.Dir, ".git")) }

func (w *Worktree) mustExist() error {
	if !w.Exists() {
		return fmt.Errorf("the worktree %s is gone; what was committed there is on the branch %s", w.Dir, w.Branch)
	}
	return nil
}

// Remove deletes the folder and the branch, unless they hold work that is not merged.
func (w *Worktree) Remove() error {
	if err := w.CheckMerged(); err != nil {
		return err
	}
	// Git holds on to the branch of a folder that was deleted by hand, until it is told.
	existed := w.Exists()
	if _, err := git.Run(w.Checkout, "worktree", "remove", w.Dir); err != nil && existed {
		return err
	}
	_, _ = git.Run(w.Checkout, "branch", "--delete", w.Branch) // it may be gone, or in use elsewhere
	return nil
}

// CheckMerged fails if the worktree holds anything that the checkout's branch lacks.
func (w *Worktree) CheckMerged() error {
	if !w.Exists() {
		return nil // git itself keeps a branch that is not merged
	}
	tip, changed, err := status(w.Dir)
	if err != nil {
		return err
	}
	if len(changed) > 0 || !git.Contains(w.Checkout, "HEAD", tip) {
		return errors.New("its worktree holds work that is not merged")
	}
	return nil
}

// BranchUnmerged reports whether the branch has commits that the checkout lacks.
func (w *Worktree) BranchUnmerged() bool {
	return git.HasBranch(w.Checkout, w.Branch) && !git.Contains(w.Checkout, "HEAD", "refs/heads/"+w.Branch)
}

// DiscardCommand is what a person types to give up the worktree's work.
func (w *Worktree) DiscardCommand() string {
	return text.ShellWords("git", "worktree", "remove", "--force", w.Dir)
}

// copyFile copies a regular file to where there is none.
func copyFile(from, to string) error {
	info, err := os.Stat(from)
	if err != nil || !info.Mode().IsRegular() || fsx.Exists(to) {
		return nil
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return fsx.WriteFile(to, data, info.Mode().Perm())
}
