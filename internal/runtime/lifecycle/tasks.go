package lifecycle

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/runtime/guard"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
)

// CreateTask fills in a draft's defaults and creates the task. It calls created
// before it runs the user's hooks, which may take long.
func (p Project) CreateTask(draft task.Draft, created func(*task.Task)) error {
	config, err := p.Config()
	if err != nil {
		return err
	}
	if draft.Package, err = task.ChoosePackage(config, draft.Package, nil); err != nil {
		return err
	}
	if draft.Creator, err = p.Developer(); err != nil && draft.Assignee == "" {
		return fmt.Errorf("%w, or pass --assignee", err)
	}
	draft.Assignee = cmp.Or(draft.Assignee, draft.Creator)
	if usual := strings.ToUpper(draft.Priority); slices.Contains(task.Priorities, usual) {
		draft.Priority = usual
	} else {
		p.note("warning: priority %q is none of %s", draft.Priority, strings.Join(task.Priorities, ", "))
	}
	t, err := p.Create(draft)
	if err != nil {
		return err
	}
	if wanted := task.Slugify(draft.Title); draft.Slug == "" && t.ID != wanted {
		p.note("note: a task %s exists already, so this one is %s", wanted, t.ID)
	}
	created(t)
	p.runHooks(config, config.Hooks.AfterCreate, t)
	return nil
}

// StartTask makes a task the conversation's current one, calls started, and runs
// the user's hooks. With keepStatus the task's status stays, and no hook runs.
func (p Project) StartTask(ref string, keepStatus bool, started func(*task.Task)) error {
	config, err := p.Config()
	if err != nil {
		return err
	}
	t, err := p.Start(ref, p.Session, keepStatus)
	if err != nil {
		return err
	}
	started(t)
	for _, holder := range p.Holders()[t.Name] {
		if holder.Key != p.Session {
			p.note("note: another conversation holds this task too: %s", holder)
		}
	}
	if t.Parent != "" || t.After() != nil {
		if waits := p.Order(p.List()).WaitsFor(t); len(waits) > 0 {
			p.note("note: this task still waits for %s", strings.Join(task.Describe(waits), ", "))
		}
	}
	if !keepStatus {
		p.runHooks(config, config.Hooks.AfterStart, t)
	}
	return nil
}

// StartNextTask is StartTask for the first ready task, of one assignee if that is not "".
func (p Project) StartNextTask(assignee string, started func(*task.Task)) error {
	config, err := p.Config()
	if err != nil {
		return err
	}
	t, err := p.StartNext(p.Session, assignee)
	if errors.Is(err, task.ErrNoneReady) {
		return fmt.Errorf("%w; `%s` shows what the others wait for", err, p.Call("task list"))
	} else if err != nil {
		return err
	}
	started(t)
	p.runHooks(config, config.Hooks.AfterStart, t)
	return nil
}

// SetTaskStatus gives a task a status. Like archiving, completing it needs its guard steps done.
func (p Project) SetTaskStatus(ref, status string) (*task.Task, error) {
	return p.SetStatus(ref, status, p.openSteps)
}

func (p Project) openSteps(t *task.Task) error { return guard.OpenSteps(p.Root, t) }

func (p Project) noCurrentTask() error {
	return fmt.Errorf("there is no current task; name one of those that `%s` shows", p.Call("task list"))
}

// FinishTask leaves the conversation with no current task. It calls finished with
// the folder of the one that it had, or "", and then runs the user's hooks.
func (p Project) FinishTask(finished func(dir string)) error {
	config, err := p.Config()
	if err != nil {
		return err
	}
	was, err := p.Finish(p.Session)
	if err != nil {
		return err
	}
	finished(was.Path)
	if was.Path != "" {
		p.runHooks(config, config.Hooks.AfterFinish, cmp.Or(was.Task, was.Damaged, p.Read(task.Dir+"/"+was.Name)))
	}
	return nil
}

// ArchiveTask archives a task whose guard steps are done, runs the user's hooks
// and commits. If only the commit fails, it returns the task with the error.
func (p Project) ArchiveTask(ref string, noCommit, force bool) (*task.Task, error) {
	config, err := p.Config()
	if err != nil {
		return nil, err
	}
	t, err := p.Archive(ref, task.ArchiveSteps{
		Force:    force,
		Allow:    p.openSteps,
		Announce: func(t *task.Task) { p.runHooks(config, config.Hooks.AfterArchive, t) },
		Commit: func(t *task.Task, paths []string) error {
			if noCommit || !config.AutoCommit {
				return nil
			}
			return p.commit(t.Root, "chore(task): archive "+t.Name, paths)
		},
	})
	if t != nil && err != nil {
		err = fmt.Errorf("archived, but not committed: %w\nRun the command again to commit, or with --no-commit to leave it", err)
	}
	return t, err
}
