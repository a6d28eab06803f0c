package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard"
	"github.com/trellis-gen/trellis-gen/internal/runtime/journal"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
)

func newTaskCreateCommand() *cobra.Command {
	var draft task.Draft
	var noStart bool
	cmd := &cobra.Command{
		Use:   "create TITLE",
		Short: "Create a task in planning, make it current, and print its folder",
		Example: `  trellis-gen task create "Fix the login timeout" --priority P1 --type bugfix
  trellis-gen task create "Payment API" --parent checkout --no-start`,
		Args: cobra.ExactArgs(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			draft.Title = args[0]
			if !noStart {
				draft.Session = r.session
			}
			return r.create(draft)
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&draft.Slug, "slug", "s", "", "the folder's `NAME` after the date (default: from the title)")
	flags.StringVarP(&draft.Assignee, "assignee", "a", "", "the `NAME` of who does it (default: the developer)")
	flags.StringVarP(&draft.Priority, "priority", "p", "P2", "the `LEVEL`, from P0 (most urgent) to P3")
	flags.StringVarP(&draft.Description, "description", "d", "", "a line of `TEXT` on the goal")
	flags.StringVar(&draft.DevType, "type", "", "the `KIND` of work (dev_type), by which guardrails choose their steps")
	flags.StringVar(&draft.Parent, "parent", "", "make it a subtask of `TASK`")
	flags.StringVar(&draft.Package, "package", "", "the monorepo `PACKAGE` (default: default_package)")
	flags.StringVar(&draft.BaseBranch, "base-branch", "", "the `BRANCH` it will merge into (default: origin's default branch)")
	flags.StringArrayVar(&draft.Meta, "meta", nil, "add `KEY=VALUE` to its meta; repeatable")
	flags.BoolVar(&noStart, "no-start", false, "leave this conversation's current task as it is")
	_ = cmd.RegisterFlagCompletionFunc("parent", completeTaskFlag) // the flag exists
	return cmd
}

func (r taskRun) create(draft task.Draft) error {
	config, err := r.config()
	if err != nil {
		return err
	}
	if draft.Package, err = task.ChoosePackage(config, draft.Package, nil); err != nil {
		return err
	}
	draft.Creator = journal.Developer(r.Root)
	if draft.Assignee = cmp.Or(draft.Assignee, draft.Creator); draft.Assignee == "" {
		return fmt.Errorf("%w, or pass --assignee", r.noDeveloper())
	}
	if usual := strings.ToUpper(draft.Priority); slices.Contains(task.Priorities, usual) {
		draft.Priority = usual
	} else {
		r.note("warning: priority %q is none of %s", draft.Priority, strings.Join(task.Priorities, ", "))
	}
	t, err := r.Create(draft)
	if err != nil {
		return err
	}
	if wanted := task.Slugify(draft.Title); draft.Slug == "" && t.ID != wanted {
		r.note("note: a task %s exists already, so this one is %s", wanted, t.ID)
	}
	r.say("%s", t.Dir)
	r.runHooks(config, config.Hooks.AfterCreate, t.Dir)
	return nil
}

func newTaskStartCommand() *cobra.Command {
	var keepStatus bool
	cmd := &cobra.Command{
		Use:               "start TASK",
		Short:             "Make a task current, and move it from planning to in_progress",
		Example:           "  trellis-gen task start login-timeout",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeTasks(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			config, err := r.config()
			if err != nil {
				return err
			}
			t, err := r.Start(args[0], r.session, keepStatus)
			if err != nil {
				return err
			}
			r.say("Current task set to: %s (%s)\nSource: session:%s", t.Dir, t.Status, r.session)
			if !keepStatus {
				r.runHooks(config, config.Hooks.AfterStart, t.Dir)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&keepStatus, "keep-status", false, "only make it current, as when going on with its plan; after_start does not run")
	return cmd
}

func newTaskFinishCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "finish",
		Short:   "Leave this conversation with no current task; the task's status stays",
		Example: "  trellis-gen task finish",
		Args:    cobra.NoArgs,
		RunE: withTasks(func(r taskRun, _ []string) error {
			config, err := r.config()
			if err != nil {
				return err
			}
			dir, err := r.Finish(r.session)
			switch {
			case err != nil:
			case dir != "":
				r.say("Cleared current task (was: %s)", dir)
				r.runHooks(config, config.Hooks.AfterFinish, dir)
			case r.session == session.Terminal:
				r.say("No current task in this terminal; conversations keep theirs")
			default:
				r.say("No current task")
			}
			return err
		}),
	}
}

func newTaskArchiveCommand() *cobra.Command {
	var noCommit bool
	cmd := &cobra.Command{
		Use:               "archive TASK",
		Short:             "Mark a task completed, move it to the archive, and print its new folder",
		Example:           "  trellis-gen task archive login-timeout --no-commit",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeTasks(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			config, err := r.config()
			if err != nil {
				return err
			}
			t, err := r.Archive(args[0], task.ArchiveSteps{
				Allow:    func(t *task.Task) error { return guard.OpenSteps(r.Root, t) },
				Announce: func(t *task.Task) { r.runHooks(config, config.Hooks.AfterArchive, t.Dir) },
				Commit: func(t *task.Task, paths []string) error {
					if noCommit || !config.AutoCommit {
						return nil
					}
					return r.commit("chore(task): archive "+t.Name, paths)
				},
			})
			if t != nil {
				r.say("%s", t.Dir)
			}
			if t != nil && err != nil {
				return fmt.Errorf("archived, but not committed: %w\nRun the command again to commit, or with --no-commit to leave it", err)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&noCommit, "no-commit", false, "do not commit, whatever session_auto_commit says")
	return cmd
}

// commit makes an automatic commit, unless git is busy with something else.
func (r taskRun) commit(message string, paths []string) error {
	committed, err := r.Commit(message, paths)
	if errors.Is(err, git.ErrBusy) {
		r.note("note: not committed: %v", err)
		return nil
	}
	if committed {
		r.note("Committed: %s", message)
	}
	return err
}
