package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/worktree"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// planInWorktree plans a worker again, for its worktree, which is made if it has none. The first
// plan has shown that the worker could start in the caller's checkout.
func planInWorktree(worker channel.Worker, first *Plan, request Request, setting Setting, warn func(string)) (*Plan, error) {
	place, err := worker.Workplace()
	if err != nil {
		return nil, err
	}
	if place == nil || !place.Exists() {
		if place != nil && place.BranchUnmerged() {
			warn(fmt.Sprintf("the last worktree of %s is gone; its commits are still on the branch %s", worker.Name, place.Branch))
		}
		if place, err = newWorkplace(worker, first.Root, warn); err != nil {
			return nil, err
		}
	}
	if place.Root != first.Root {
		return nil, fmt.Errorf("worker %q has a worktree of %s; spawn it there, or give another --as", worker.Name, place.Root)
	}
	if place.Task = first.Task; first.Task != "" {
		place.Task = path.Base(first.Task)
	}
	if err := worker.Save(channel.WorktreeFile, place); err != nil {
		return nil, err
	}
	if _, err := guard.CoverWorktrees(place.Root); err != nil {
		return nil, err
	}
	if err := place.CopyIgnored(place.Root, request.Outdated); err != nil {
		return nil, err
	}
	request.Dir, request.origin = place.Path(first.Dir), &origin{dir: first.Dir, root: first.Root, branch: place.Branch}
	if err := os.MkdirAll(request.Dir, 0o777); err != nil { // git keeps no empty folder
		return nil, err
	}
	plan, err := Prepare(request, setting, warn)
	if err != nil {
		return nil, fmt.Errorf("in the worktree %s, which has only what was committed: %w", place.Dir, err)
	}
	plan.Worktree, plan.Branch, plan.Request = place.Dir, place.Branch, first.Request
	return plan, nil
}

func newWorkplace(worker channel.Worker, root string, warn func(string)) (*channel.Workplace, error) {
	uncommitted, err := worktree.CheckCommitted(root)
	if err != nil {
		return nil, err
	}
	made, err := worktree.Create(root, worker.Channel.Name(), worker.Name)
	if err != nil {
		return nil, err
	}
	if len(uncommitted) > 0 {
		warn("the worktree starts from the last commit, without your changes to " + worktree.Abridge(uncommitted))
	}
	return &channel.Workplace{Worktree: *made, Root: root}, nil
}

// Merge brings a worker's work into the checkout that it was spawned from, if its task's steps are
// done and the guardrails pass on the result. Checkpoints print to out.
func Merge(ctx context.Context, worker channel.Worker, message string, out io.Writer) (worktree.Merged, error) {
	place, err := worker.NeedWorkplace()
	if err != nil {
		return worktree.Merged{}, err
	}
	if busy, err := worker.Busy(); busy || err != nil {
		return worktree.Merged{}, errors.Join(err, fmt.Errorf("worker %q is still at work; wait for its turn, or kill it", worker.Name))
	}
	root, key := place.Path(place.Root), conversationOf(worker)
	tasks := task.Open(root)
	var t *task.Task
	if place.Task != "" {
		t = tasks.Named(place.Task)
	}
	if t != nil && !worker.Running() { // the git hook finds the task's limits and waivers by its conversation
		if err := tasks.Assign(key, t); err != nil {
			return worktree.Merged{}, err
		}
		defer func() { _ = tasks.Assign(key, nil) }() // a pointer that stays does no harm
	}
	if message == "" {
		message = fmt.Sprintf("Work of %s in channel %s", worker.Name, worker.Channel.Name())
		if t != nil && t.Title != "" {
			message = text.OneLine(t.Title) + "\n\n" + message
		}
	}
	return place.Merge(worktree.Merge{
		Message: message,
		Env:     []string{session.Variable + "=" + string(key)},
		Ready: func() error {
			if t == nil {
				return nil
			}
			if err := guard.OpenSteps(root, t); err != nil {
				return fmt.Errorf("nothing was merged: %w\nThe steps are to be done in %s", err, root)
			}
			return nil
		},
		Gate: func(base string) error {
			report, err := guard.Check(ctx, root, guard.CheckOptions{Base: base, Task: t, Session: key, Output: out})
			if err != nil || len(report.Violations) == 0 {
				return err
			}
			return refusedByGuardrails(report.Violations, place.Branch)
		},
	})
}

func refusedByGuardrails(violations []guard.Violation, branch string) error {
	var lines strings.Builder
	for _, violation := range violations {
		lines.WriteString("\n  ")
		if violation.Line > 0 {
			fmt.Fprintf(&lines, "%s:%d: ", violation.Path, violation.Line)
		}
		lines.WriteString(violation.String())
	}
	return fmt.Errorf("nothing was merged, as the guardrails found %s; the work is on the branch %s:%s",
		text.Count(len(violations), "violation"), branch, &lines)
}
