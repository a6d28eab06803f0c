package worktree

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
)

// makingNote holds the name and the commit of a worktree while it is being made.
const makingNote = ".making"

// clearHalfMade removes the folder and the branch that a note names, which no worker ever had.
// They stay if someone has worked there, or if git refuses; they are in nobody's way.
func clearHalfMade(note, checkout string) {
	data, _ := os.ReadFile(note) // missing unless a command was killed or failed
	name, base, found := strings.Cut(string(data), " ")
	if !found || fsx.CheckName(name) != nil {
		return
	}
	w := &Worktree{Dir: filepath.Join(filepath.Dir(note), name), Branch: branchPrefix + name, Checkout: checkout, Base: base}
	if tip, _ := git.Run(checkout, "rev-parse", "--verify", "refs/heads/"+w.Branch); tip != base || !w.untouched() {
		return
	}
	// Git locks a worktree while it makes it, and takes the files that are missing for changes.
	_, _ = git.Run(checkout, "worktree", "remove", "--force", "--force", w.Dir)
	_ = os.Remove(w.Dir) // git may have come no further than an empty folder
	_, _ = git.Run(checkout, "branch", "--delete", "--force", w.Branch)
}

// untouched reports whether each file in the folder is as in Base. It does not rely on the
// worktree's own index and HEAD, which git may not have written.
func (w *Worktree) untouched() bool {
	if !fsx.Exists(w.Dir) {
		return true
	}
	scratch, err := os.MkdirTemp("", "trellis-gen-index-")
	if err != nil {
		return false
	}
	defer os.RemoveAll(scratch)
	run := func(out io.Writer, args ...string) bool {
		where := []string{"--git-dir", git.Locate(w.Checkout).CommonDir, "--work-tree", w.Dir}
		return w.runWithIndex(filepath.Join(scratch, "index"), out, append(where, args...)...) == nil
	}
	var changed bytes.Buffer
	return run(io.Discard, "read-tree", w.Base) && run(io.Discard, "add", "--all") &&
		run(&changed, "diff-index", "--cached", "--name-only", "--diff-filter=d", w.Base, "--") && changed.Len() == 0
}
