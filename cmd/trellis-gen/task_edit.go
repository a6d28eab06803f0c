package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// newTaskSetCommand makes the command that sets one field of task.json.
func newTaskSetCommand(name, field, short, example string) *cobra.Command {
	return &cobra.Command{
		Use:               name + " TASK " + strings.ToUpper(field),
		Short:             short,
		Example:           fmt.Sprintf("  trellis-gen task %s login-timeout %s", name, example),
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeTasks(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			t, err := r.Set(args[0], field, args[1])
			if err == nil {
				r.say("%s: %s set to: %s", t.Name, field, args[1])
			}
			return err
		}),
	}
}

func newTaskSetStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "set-status TASK STATUS",
		Short:             "Give a task any status, such as one that workflow.md has a block for",
		Example:           "  trellis-gen task set-status login-timeout blocked",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeTasks(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			t, err := r.SetTaskStatus(args[0], args[1])
			if err == nil {
				r.say("%s: status set to: %s", t.Name, t.Status)
			}
			return err
		}),
	}
}

func newTaskSetCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "set-check TASK pass|fail",
		Short:             "Record the result of checking the code as it is now",
		Example:           "  trellis-gen task set-check login-timeout pass",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeTasks(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			result, err := pickChoice("result", strings.ToLower(args[1]), []string{"pass", "fail"})
			if err != nil {
				return err
			}
			t, err := r.RecordCheck(args[0], result)
			if err == nil {
				r.say("%s: check set to: %s", t.Name, result)
			}
			return err
		}),
	}
}

func newTaskSetAfterCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "set-after TASK [OTHER...]",
		Short:             "Replace the list of the tasks that must be done before one is ready",
		Example:           "  trellis-gen task set-after checkout-page payment-api cart",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeTaskFlag,
		RunE: withTasks(func(r taskRun, args []string) error {
			t, err := r.SetAfter(args[0], text.SplitList(strings.Join(args[1:], ",")))
			if err == nil {
				r.say("%s: comes after: %s", t.Name, cmp.Or(strings.Join(t.After(), ", "), "(nothing)"))
			}
			return err
		}),
	}
}

func newTaskSetMetaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "set-meta TASK KEY VALUE",
		Short:             "Set one key of a task's meta",
		Example:           "  trellis-gen task set-meta login-timeout ticket SHOP-12",
		Args:              cobra.ExactArgs(3),
		ValidArgsFunction: completeTasks(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			t, err := r.SetMeta(args[0], args[1], args[2])
			if err == nil {
				r.say("%s: meta.%s set to: %s", t.Name, args[1], args[2])
			}
			return err
		}),
	}
	cmd.Flags().SetInterspersed(false) // a value may begin with a hyphen
	return cmd
}

func newTaskAddSubtaskCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "add-subtask PARENT CHILD",
		Short:             "Make one task a subtask of another",
		Example:           "  trellis-gen task add-subtask checkout payment-api",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeTasks(2),
		RunE: withTasks(func(r taskRun, args []string) error {
			parent, child, err := r.Link(args[0], args[1])
			if err == nil {
				r.note("%s is now a subtask of %s", child.Name, parent.Name)
			}
			return err
		}),
	}
}

func newTaskRemoveSubtaskCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "remove-subtask PARENT CHILD",
		Short:             "Free a subtask from its parent",
		Example:           "  trellis-gen task remove-subtask checkout payment-api",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeTasks(2),
		RunE: withTasks(func(r taskRun, args []string) error {
			parent, child, err := r.Unlink(args[0], args[1])
			if err == nil {
				r.note("%s is no longer a subtask of %s", child, parent.Name)
			}
			return err
		}),
	}
}
