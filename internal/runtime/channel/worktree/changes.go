package worktree

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/git"
)

// status returns the commit of the work tree at dir, and its files that differ from that, as
// paths from its top.
func status(dir string, pathspec ...string) (tip string, changed []string, err error) {
	args := slices.Concat(git.NoPrograms(), []string{"status", "-z", "--porcelain=v2", "--branch", "--no-ahead-behind",
		"--no-renames", "--untracked-files=all", "--ignore-submodules=none"}, pathspec)
	entries, err := git.Paths(dir, args...)
	fieldsByKind := map[byte]int{'1': 9, 'u': 11, '?': 2} // the path is the last
	for _, entry := range entries {
		if commit, ok := strings.CutPrefix(entry, "# branch.oid "); ok {
			tip = commit
		} else if fields := strings.SplitN(entry, " ", fieldsByKind[entry[0]]); len(fields) > 0 {
			changed = append(changed, fields[len(fields)-1])
		}
	}
	return tip, changed, err
}

// Changed lists the files that the worker has changed, committed or not, and that are not merged.
func (w *Worktree) Changed() ([]string, error) {
	if err := w.mustExist(); err != nil {
		return nil, err
	}
	tip, changed, err := status(w.Dir)
	if err == nil && tip != w.Base {
		var committed []string
		committed, err = git.Paths(w.Checkout, "diff", "-z", "--name-only", "--no-renames", "HEAD..."+tip, "--")
		changed = append(changed, committed...)
	}
	slices.Sort(changed)
	return slices.Compact(changed), err
}

// Diff writes the worker's work that is not merged, committed or not, as a patch or with stat as
// a table. It changes neither the worktree's files nor its index.
func (w *Worktree) Diff(out io.Writer, stat bool) error {
	if err := w.mustExist(); err != nil {
		return err
	}
	target, err := head(w.Checkout)
	if err != nil {
		return err
	}
	// During a merge the files already hold the other side's changes, which are not the worker's.
	sides := []string{"merge-base", target, "HEAD"}
	if w.merging() {
		sides = append(sides, "MERGE_HEAD")
	}
	base, err := git.Run(w.Dir, sides...)
	if err != nil {
		return err
	}
	index, cleanUp, err := w.scratchIndex()
	defer cleanUp()
	if err != nil {
		return err
	}
	format := "--binary"
	if stat {
		format = "--stat"
	}
	if err := w.runWithIndex(index, io.Discard, "add", "--all"); err != nil {
		return err
	}
	return w.runWithIndex(index, out, "diff-index", "--cached", "--find-renames", format, base, "--")
}

func (w *Worktree) merging() bool {
	_, err := git.Run(w.Dir, "rev-parse", "--verify", "--quiet", "MERGE_HEAD")
	return err == nil
}

// scratchIndex copies the worktree's index, with its time, by which git tells what it must read again.
func (w *Worktree) scratchIndex() (index string, cleanUp func(), err error) {
	own := filepath.Join(git.Locate(w.Dir).GitDir, "index")
	scratch, err := os.MkdirTemp("", "trellis-gen-index-")
	if err != nil {
		return "", func() {}, err
	}
	index, cleanUp = filepath.Join(scratch, "index"), func() { _ = os.RemoveAll(scratch) }
	info, err := os.Stat(own)
	if err == nil {
		err = copyFile(own, index)
	}
	if err == nil {
		err = os.Chtimes(index, info.ModTime(), info.ModTime())
	}
	return index, cleanUp, err
}

func (w *Worktree) runWithIndex(index string, out io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := git.Command(w.Dir, append(git.NoPrograms(), args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "GIT_INDEX_FILE="+index), out, &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(stderr.String()), err)
	}
	return nil
}

// Stamp changes when either side commits, merges or switches branch. It does not run git.
func (w *Worktree) Stamp() (stamp string) {
	for _, dir := range []string{w.Dir, w.Checkout} {
		for _, name := range []string{"HEAD", "logs/HEAD"} {
			if info, err := os.Stat(filepath.Join(git.Locate(dir).GitDir, name)); err == nil {
				stamp += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return stamp
}
