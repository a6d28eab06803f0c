package main

import (
	"github.com/spf13/cobra"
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
				draft.Session = r.Session
			}
			return r.CreateTask(draft, func(t *task.Task) { r.say("%s", r.Show(t)) })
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

func newTaskStartCommand() *cobra.Command {
	var keepStatus bool
	cmd := &cobra.Command{
		Use:               "start TASK",
		Short:             "Make a task current, and move it from planning to in_progress",
		Example:           "  trellis-gen task start login-timeout",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeTasks(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			return r.StartTask(args[0], keepStatus, func(t *task.Task) {
				r.say("Current task set to: %s (%s)\nSource: session:%s", r.Show(t), t.Status, r.Session)
			})
		}),
	}
	cmd.Flags().BoolVar(&keepStatus, "keep-status", false,
		"only make it current, as when going on with its plan; after_start does not run")
	return cmd
}

func newTaskFinishCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "finish",
		Short:   "Leave this conversation with no current task; the task's status stays",
		Example: "  trellis-gen task finish",
		Args:    cobra.NoArgs,
		RunE: withTasks(func(r taskRun, _ []string) error {
			return r.FinishTask(func(dir string) {
				switch {
				case dir != "":
					r.say("Cleared current task (was: %s)", dir)
				case r.Session == session.Terminal:
					r.say("No current task in this terminal; conversations keep theirs")
				default:
					r.say("No current task")
				}
			})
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
			t, err := r.ArchiveTask(args[0], noCommit)
			if t != nil {
				r.say("%s", r.Show(t))
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&noCommit, "no-commit", false, "do not commit, whatever session_auto_commit says")
	return cmd
}
