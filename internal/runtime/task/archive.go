package task

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// movesDir holds a note for each archiving that has not reached its end, so
// that running the command again finishes it.
const movesDir = trellisdir.Runtime + "/archiving"

// ArchiveSteps are the parts of archiving that lie outside the store.
type ArchiveSteps struct {
	// Force archives a parent whose subtasks are still open.
	Force bool
	// Allow may refuse before anything is changed.
	Allow func(*Task) error
	// Announce runs once the task is in the archive.
	Announce func(*Task)
	// Commit records the paths that changed. If it fails, the next call retries it.
	Commit func(t *Task, paths []string) error
}

// A move is the note that records one archiving while it is under way.
type move struct {
	Root      string   `json:"-"` // the checkout that holds the task, and this note
	From      string   `json:"from"`
	To        string   `json:"to"`
	Date      string   `json:"date"`
	Children  []string `json:"children"` // the folders of those that lose their parent
	Announced bool     `json:"announced"`
}

func (m move) noteFile() string { return movesDir + "/" + path.Base(m.From) + ".json" }

// Archive completes a task and moves it to this month's folder. If only the
// commit fails, it returns the task with the error.
func (s *Store) Archive(ref string, steps ArchiveSteps) (t *Task, err error) {
	var m move
	err = s.locked(func() error {
		var resumed bool
		if m, resumed = s.unfinishedMove(ref); !resumed {
			if m, err = s.beginMove(ref, steps); err != nil {
				return err
			}
		}
		t = s.at(m.Root).Read(m.To)
		return s.completeMove(t, m)
	})
	if err != nil {
		return nil, err
	}
	// These run without the lock, since a user's hook may call this program.
	if !m.Announced {
		steps.Announce(t)
	}
	paths := []string{m.From, m.To}
	for _, child := range m.Children {
		paths = append(paths, child+"/"+recordName)
	}
	m.Announced = true
	if err := s.writeNote(m); err != nil {
		return t, err
	}
	if err := steps.Commit(t, paths); err != nil {
		return t, err
	}
	return t, fsx.Remove(s.at(m.Root).Abs(m.noteFile()))
}

// beginMove writes the note and renames the task's folder. From that rename on the task counts
// as archived, and a later run can finish the rest.
func (s *Store) beginMove(ref string, steps ArchiveSteps) (move, error) {
	t, err := s.findUndamaged(ref)
	if err != nil {
		return move{}, err
	}
	if t.Archived() {
		return move{}, fmt.Errorf("%s is already archived", t.Name)
	}
	tasks := s.List()
	if open := s.Order(tasks).OpenSubtasks(t); len(open) > 0 && !steps.Force {
		return move{}, fmt.Errorf("%s has open subtasks: %s\nArchive them first, or pass --force to leave them without a parent",
			t.Name, abridge(open))
	}
	if err := steps.Allow(t); err != nil {
		return move{}, err
	}
	now := time.Now()
	month := ArchiveDir + "/" + now.Format("2006-01")
	home := s.at(t.Root)
	m := move{Root: t.Root, From: t.Dir, To: freeName(month+"/"+t.Name, home.exists), Date: now.Format(time.DateOnly)}
	for _, other := range tasks {
		if other.Parent == t.Name && other.Name != t.Name {
			m.Children = append(m.Children, other.Dir)
		}
	}
	if err := errors.Join(s.writeNote(m), home.claim(t.Name), fsx.MkdirAll(home.Abs(month))); err != nil {
		return move{}, err
	}
	return m, fsx.Rename(home.Abs(m.From), home.Abs(m.To))
}

// completeMove marks a moved task completed, detaches its children, and clears the pointers to
// it. It is safe to repeat.
func (s *Store) completeMove(t *Task, m move) error {
	if err := s.markDone(t, field{"status", Completed}, field{"completedAt", m.Date}); err != nil {
		return err
	}
	failures := parallel.Map(m.Children, func(dir string) error {
		if child := s.home(path.Base(dir)).Read(dir); child.Parent == path.Base(m.From) {
			return s.rewrite(child, field{"parent", nil})
		}
		return nil
	})
	if err := cmp.Or(failures...); err != nil {
		return err
	}
	return s.release(m.From)
}

func (s *Store) writeNote(m move) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return fsx.WriteFile(s.at(m.Root).Abs(m.noteFile()), data, 0o666)
}

// unfinishedMove finds the note of a task whose folder was moved, but whose archiving did not
// finish. It finds nothing if ref may also mean an active task.
func (s *Store) unfinishedMove(ref string) (m move, found bool) {
	noted := map[string]*Store{}
	for _, c := range s.holders() {
		notes, _ := os.ReadDir(c.Abs(movesDir)) // usually missing or empty
		for _, note := range notes {
			noted[strings.TrimSuffix(note.Name(), ".json")] = c
		}
	}
	if len(noted) == 0 {
		return m, false
	}
	matches := matching(slices.AppendSeq(s.Names(), maps.Keys(noted)), filepath.Base(ref))
	if len(matches) != 1 || noted[matches[0]] == nil {
		return m, false
	}
	home := noted[matches[0]]
	source, err := home.readText(movesDir + "/" + matches[0] + ".json")
	m.Root = home.Root
	found = err == nil && json.Unmarshal([]byte(source), &m) == nil && isTaskDir(m.From) && isTaskDir(m.To) && home.exists(m.To)
	m.Children = slices.DeleteFunc(m.Children, func(dir string) bool { return !isTaskDir(dir) })
	return m, found
}
