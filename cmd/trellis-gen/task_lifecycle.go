package main

import (
	"errors"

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
	flags.StringSliceVar(&draft.After, "after", nil, "it is not ready until `TASK` is done; repeatable")
	flags.StringVar(&draft.Package, "package", "", "the monorepo `PACKAGE` (default: default_package)")
	flags.StringVar(&draft.BaseBranch, "base-branch", "", "the `BRANCH` it will merge into (default: origin's default branch)")
	flags.StringArrayVar(&draft.Meta, "meta", nil, "add `KEY=VALUE` to its meta; repeatable")
	flags.BoolVar(&noStart, "no-start", false, "leave this conversation's current task as it is")
	_ = cmd.RegisterFlagCompletionFunc("parent", completeTaskFlag) // the flag exists
	_ = cmd.RegisterFlagCompletionFunc("after", completeTaskFlag)
	return cmd
}

func newTaskStartCommand() *cobra.Command {
	var keepStatus, next, mine bool
	cmd := &cobra.Command{
		Use:   "start TASK|--next",
		Short: "Make a task current, and move it from planning to in_progress",
		Example: `  trellis-gen task start login-timeout
  trellis-gen task start --next`,
		Args: func(_ *cobra.Command, args []string) error {
			if next && len(args) > 0 || !next && (len(args) != 1 || mine) {
				return errors.New("give one task, or --next")
			}
			return nil
		},
		ValidArgsFunction: completeTasks(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			started := func(t *task.Task) {
				r.say("Current task set to: %s (%s)\nSource: session:%s", r.Show(t), t.Status, r.Session)
			}
			if !next {
				return r.StartTask(args[0], keepStatus, started)
			}
			assignee, err := r.assignee(mine)
			if err != nil {
				return err
			}
			return r.StartNextTask(assignee, started)
		}),
	}
	cmd.Flags().BoolVar(&next, "next", false, "claim the first ready task, which nobody else then gets; exit 1 if there is none")
	cmd.Flags().BoolVarP(&mine, "mine", "m", false, "with --next, only one of the developer's tasks")
	cmd.Flags().BoolVar(&keepStatus, "keep-status", false,
		"only make it current, as when going on with its plan; after_start does not run")
	cmd.MarkFlagsMutuallyExclusive("next", "keep-status")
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
	var noCommit, force bool
	cmd := &cobra.Command{
		Use:               "archive TASK",
		Short:             "Mark a task completed, move it to the archive, and print its new folder",
		Example:           "  trellis-gen task archive login-timeout --no-commit",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeTasks(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			t, err := r.ArchiveTask(args[0], noCommit, force)
			if t != nil {
				r.say("%s", r.Show(t))
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "archive it though it has open subtasks, which lose their parent")
	cmd.Flags().BoolVar(&noCommit, "no-commit", false, "do not commit, whatever session_auto_commit says")
	return cmd
}

func newTaskReopenCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "reopen TASK",
		Short:   "Put a completed or archived task back in progress, and print its folder",
		Example: "  trellis-gen task reopen login-timeout",
		Args:    cobra.ExactArgs(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			t, err := r.Reopen(args[0])
			if err == nil {
				r.say("%s", r.Show(t))
			}
			return err
		}),
	}
}
