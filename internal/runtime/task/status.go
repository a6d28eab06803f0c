package task

import (
	"errors"
	"fmt"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
)

// Start makes a task the conversation's current one. Unless keepStatus is set, a task in
// planning becomes in_progress, and records the commit that it starts from. Any other status stays.
func (s *Store) Start(ref string, key session.Key, keepStatus bool) (*Task, error) {
	head := git.Head(s.Root)
	return s.withTask(ref, func(t *Task) error { return s.start(t, key, head, keepStatus) })
}

// StartNext starts the first of the Ready tasks. Of any number of callers, only one gets each.
func (s *Store) StartNext(key session.Key, assignee string) (t *Task, err error) {
	head := git.Head(s.Root)
	err = s.locked(func() error {
		ready := s.Ready(key, assignee)
		if len(ready) == 0 {
			return ErrNoneReady
		}
		t = s.takeOver(ready[0])
		return s.start(t, key, head, false)
	})
	return t, err
}

func (s *Store) start(t *Task, key session.Key, head string, keepStatus bool) (err error) {
	switch {
	case t.Archived():
		return s.archivedError(t.Name, t)
	case t.Is(Planning) && !keepStatus:
		status := field{"status", InProgress}
		if head != "" && t.StartCommit() == "" && t.takesMeta() {
			err = s.rewriteMeta(t, record{{startCommitKey, head}}, status)
		} else {
			err = s.rewrite(t, status)
		}
	case t.Root == s.Root: // another checkout may be read-only in a sandbox
		err = s.claim(t.Name)
	}
	if err != nil {
		return err
	}
	return s.Assign(key, t)
}

// Finish leaves a conversation with no current task, and returns the one that
// it had. No other conversation's pointer is touched.
func (s *Store) Finish(key session.Key) (was Current, err error) {
	err = s.locked(func() error {
		was = s.follow(key, s.readPointer(key))
		return s.Assign(key, nil)
	})
	return was, err
}

// SetStatus gives an active task any status. One that means done, and so frees the tasks that
// come after it, needs the consent of allowDone.
func (s *Store) SetStatus(ref, status string, allowDone func(*Task) error) (*Task, error) {
	if status = strings.TrimSpace(status); status == "" {
		return nil, errors.New("the status is empty")
	}
	return s.withTask(ref, func(t *Task) error {
		if t.Archived() {
			return s.archivedError(t.Name, t)
		}
		if (&Task{Dir: t.Dir, Status: status}).Done() {
			if err := allowDone(t); err != nil {
				return err
			}
			return s.markDone(t, field{"status", status})
		}
		return s.rewrite(t, field{"status", status})
	})
}

// FindAny is Find that also finds an archived task by its name or slug.
func (s *Store) FindAny(ref string) (*Task, error) {
	t, err := s.Find(ref)
	if archived, ok := errors.AsType[*archivedError](err); ok {
		return archived.task, nil
	}
	return t, err
}

// Reopen puts a task that is done back in progress, and out of the archive. It moves the folder
// first, so running it again finishes a run that was killed.
func (s *Store) Reopen(ref string) (t *Task, err error) {
	err = s.locked(func() error {
		if t, err = s.FindAny(ref); err != nil {
			return err
		}
		if t.Err != nil {
			return t.Err
		}
		if t = s.takeOver(t); !t.Done() {
			return fmt.Errorf("%s is open: its status is %s", t.Name, t.Status)
		}
		if home, dir := s.at(t.Root), Dir+"/"+t.Name; t.Archived() {
			if home.exists(dir) {
				return fmt.Errorf("%s is in the way; rename it first", s.show(t.Root, dir))
			}
			note := home.Abs(move{From: dir}.noteFile())
			if err := errors.Join(fsx.Remove(note), fsx.Rename(home.Abs(t.Dir), home.Abs(dir))); err != nil {
				return err
			}
			t.Dir = dir
		}
		return s.rewrite(t, field{"status", InProgress}, field{"completedAt", nil})
	})
	return t, err
}
