package channel

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/worktree"
)

// A Workplace is a worker's worktree, and what its work there is judged by.
type Workplace struct {
	worktree.Worktree
	// Root is the project's folder in the checkout.
	Root string `json:"root"`
	// Task is the name of the folder of the worker's task.
	Task string `json:"task,omitzero"`
}

// Workplace returns the worker's worktree, or nil if it has none.
func (w Worker) Workplace() (*Workplace, error) {
	if !w.has(WorktreeFile) {
		return nil, nil
	}
	place := new(Workplace)
	if err := json.Unmarshal([]byte(w.Read(WorktreeFile)), place); err != nil {
		return nil, fmt.Errorf("%s: %w", w.File(WorktreeFile), err)
	}
	// The main checkout, which holds the worktree, takes the place of a checkout that was removed.
	if main := fsx.WorkTreeTop(filepath.Dir(place.Dir)); main != "" && !fsx.Exists(filepath.Join(place.Checkout, ".git")) {
		rel, _ := fsx.Within(place.Checkout, place.Root)
		place.Checkout, place.Root = main, filepath.Join(main, filepath.FromSlash(rel))
	}
	return place, nil
}

// NeedWorkplace is Workplace for a command that cannot do without one.
func (w Worker) NeedWorkplace() (*Workplace, error) {
	place, err := w.Workplace()
	if place == nil && err == nil {
		err = fmt.Errorf("channel %s has no worker %q that was spawned with --worktree", w.Channel.Name(), w.Name)
	}
	return place, err
}

// Save sets one of the worker's files to a value as JSON, whole or not at all.
func (w Worker) Save(ending WorkerFile, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return fsx.WriteFile(w.File(ending), data, 0o600)
}

// WorkersInWorktrees lists the workers that have a worktree, running or not.
func (c Channel) WorkersInWorktrees() []Worker { return c.workersWith(WorktreeFile) }

// checkMerged fails if a worker's worktree holds work that is not merged.
func (c Channel) checkMerged() error {
	for _, worker := range c.WorkersInWorktrees() {
		place, err := worker.NeedWorkplace()
		if err != nil {
			return err
		}
		if err := place.CheckMerged(); err != nil {
			return fmt.Errorf("channel %s is kept for worker %q: %w\nRun `trellis-gen channel merge %[1]s %[2]s`, "+
				"or give the work up with `%[4]s`", c.Name(), worker.Name, err, place.DiscardCommand())
		}
	}
	return nil
}

// removeWorktrees removes the worktrees of a channel whose workers have stopped.
func (c Channel) removeWorktrees() error {
	if err := c.checkMerged(); err != nil {
		return err
	}
	for _, worker := range c.WorkersInWorktrees() {
		place, err := worker.NeedWorkplace()
		if err != nil {
			return err
		}
		// The record goes first, or the files missing from a half-removed folder could be
		// merged as the worker's deletions.
		if err := fsx.Remove(worker.File(WorktreeFile)); err != nil {
			return err
		}
		if err := place.Remove(); err != nil {
			return fmt.Errorf("the worktree %s is kept: %w", place.Dir, err)
		}
	}
	return nil
}

// notedChanges are a worktree's changed files, as git listed them at one time.
type notedChanges struct {
	Stamp   string
	Stopped bool
	Files   []string
}

// NoteChanges asks git for the changed files of the worker's worktree, and keeps the answer.
func (w Worker) NoteChanges(place *Workplace, stopped bool) (files []string, err error) {
	noted := notedChanges{Stamp: place.Stamp(), Stopped: stopped}
	if noted.Files, err = place.Changed(); err == nil {
		_ = w.Save(ChangesFile, noted) // a reader may have no right to write
	}
	return noted.Files, err
}

// KnownChanges returns the changed files as of the worker's last turn, stop, commit or merge. Git
// would have to look at each file of the worktree, so it is asked only after one of those.
func (w Worker) KnownChanges(place *Workplace, stopped bool) ([]string, error) {
	var noted notedChanges
	if json.Unmarshal([]byte(w.Read(ChangesFile)), &noted) == nil && noted.Stamp == place.Stamp() && noted.Stopped == stopped {
		return noted.Files, nil
	}
	return w.NoteChanges(place, stopped)
}
