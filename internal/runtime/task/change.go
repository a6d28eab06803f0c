package task

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

const lockName = "tasks.lock"

// locked runs a change while no other process changes the tasks, in any checkout.
func (s *Store) locked(change func() error) error {
	file := filepath.Join(s.shared(), lockName)
	// Clones that share their tasks through a link must share the lock too.
	if fsx.IsLink(s.Abs(Dir)) {
		file = s.Abs(Dir + "/.lock")
	}
	// A sandbox that keeps the main checkout read-only lets us lock a file that is there, but not
	// create it. Git's folder is always there, so it stands in where the system can lock folders.
	if len(s.checkouts()) > 1 {
		if unlock, err := fsx.LockFolder(git.Locate(s.Root).CommonDir); err == nil {
			defer unlock()
		}
	}
	unlock, err := fsx.Lock(file)
	if err != nil && !fsx.Exists(file) {
		unlock, err = fsx.Lock(s.Abs(trellisdir.Runtime + "/" + lockName))
	}
	if err != nil {
		return err
	}
	defer unlock()
	for _, c := range s.checkouts() {
		c.resetArchiveCache()
	}
	return s.explainUnwritable(change())
}

// explainUnwritable says what to do about a refused write in another checkout.
func (s *Store) explainUnwritable(err error) error {
	failed, ok := errors.AsType[*fs.PathError](err)
	if !ok || !fsx.Unwritable(err) {
		return err
	}
	for _, c := range s.checkouts()[1:] {
		if git.Locate(failed.Path).Top == git.Locate(c.Root).Top {
			return fmt.Errorf("%w\nThe task lies in another worktree, %s. If you run in a sandbox, "+
				"ask the user to run this command, or to let the sandbox write to %s", err, c.Root, c.Abs(trellisdir.Name))
		}
	}
	return err
}

// withTask runs a change on the task that ref means, under the lock.
func (s *Store) withTask(ref string, change func(*Task) error) (t *Task, err error) {
	err = s.locked(func() error {
		if t, err = s.findUndamaged(ref); err != nil {
			return err
		}
		return change(t)
	})
	return t, err
}

// findUndamaged is Find for a task that is about to be changed.
func (s *Store) findUndamaged(ref string) (*Task, error) {
	t, err := s.Find(ref)
	if err != nil {
		return nil, err
	}
	return s.takeOver(t), t.Err
}

// rewrite sets fields of a task's task.json, and keeps all else in it.
func (s *Store) rewrite(t *Task, fields ...field) error {
	home := s.at(t.Root)
	file, err := home.Confine(t.File())
	if err != nil {
		return fmt.Errorf("%s: %w", t.File(), err)
	}
	source, err := home.readText(t.File())
	if err != nil {
		return err
	}
	// An editor takes no lock, and may have saved since the task was read.
	if err := t.parse(source); err != nil {
		return err
	}
	r, err := parseRecord([]byte(source))
	if err != nil {
		return fmt.Errorf("%s: %w", t.File(), err)
	}
	for _, f := range fields {
		r.setField(f.key, f.value)
	}
	data, err := r.format()
	if err != nil {
		return err
	}
	if err := home.claim(t.Name); err != nil {
		return err
	}
	if err := fsx.WriteFile(file, data, 0o666); err != nil {
		return err
	}
	return t.parse(string(data))
}

// Set gives a top-level field of a task a value. Empty text clears it.
func (s *Store) Set(ref, key, value string) (*Task, error) {
	return s.withTask(ref, func(t *Task) error { return s.rewrite(t, field{key, OrNull(value)}) })
}

// Link makes one task the child of another. It also completes a link that only
// one of the two records.
func (s *Store) Link(parentRef, childRef string) (parent, child *Task, err error) {
	parent, err = s.withTask(parentRef, func(parent *Task) error {
		if child, err = s.findUndamaged(childRef); err != nil {
			return err
		}
		if child.Parent != "" && (child.Parent != parent.Name || slices.Contains(parent.Children, child.Name)) {
			return fmt.Errorf("%s already has the parent %s", child.Name, child.Parent)
		}
		if s.descendsFrom(parent, child) {
			return fmt.Errorf("%s would become its own ancestor", child.Name)
		}
		if err := s.refuseCycle(child.Name, parent.Name, child.After()); err != nil {
			return err
		}
		if err := s.rewrite(child, field{"parent", parent.Name}); err != nil {
			return err
		}
		return s.addChild(parent, child.Name)
	})
	return parent, child, err
}

func (s *Store) addChild(parent *Task, name string) error {
	if slices.Contains(parent.Children, name) {
		return nil
	}
	return s.rewrite(parent, field{"children", append(parent.Children, name)})
}

// descendsFrom reports whether t is ancestor itself, or a subtask of it at any depth.
func (s *Store) descendsFrom(t, ancestor *Task) bool {
	for seen := map[string]bool{}; !seen[t.Name] && t.Name != ancestor.Name && t.Parent != ""; {
		seen[t.Name] = true
		t = s.home(t.Parent).Read(Dir + "/" + t.Parent)
	}
	return t.Name == ancestor.Name
}

// Unlink frees a child from its parent. The child may be one that the parent
// still lists though it is archived or gone.
func (s *Store) Unlink(parentRef, childRef string) (parent *Task, name string, err error) {
	parent, err = s.withTask(parentRef, func(parent *Task) error {
		child, err := s.findChild(parent, childRef)
		if err != nil {
			return err
		}
		name = child.Name
		if child.Parent == parent.Name {
			err = s.rewrite(child, field{"parent", nil})
		} else if !slices.Contains(parent.Children, name) {
			err = fmt.Errorf("%s is not a subtask of %s", name, parent.Name)
		}
		if err != nil {
			return err
		}
		others := slices.DeleteFunc(append([]string{}, parent.Children...), func(other string) bool { return other == name })
		return s.rewrite(parent, field{"children", others})
	})
	return parent, name, err
}

func (s *Store) findChild(parent *Task, ref string) (*Task, error) {
	child, err := s.Find(ref)
	if err == nil {
		return child, child.Err
	}
	listed := matching(parent.Children, ref)
	if len(listed) != 1 || s.active(listed[0]) != nil {
		return nil, err
	}
	return cmp.Or(s.Named(listed[0]), &Task{Name: listed[0]}), nil
}
