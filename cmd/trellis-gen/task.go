package main

import (
	"io"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/runtime/lifecycle"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

func newTaskCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "task",
		Short: "Create, start, list and archive tasks",
		Long: `Create, start, list and archive tasks. Each conversation has its own current task.

TASK is a task's folder name, its slug, a unique ending after a hyphen, or its path.`,
		Example: `  trellis-gen task create "Fix the login timeout"
  trellis-gen task start login-timeout
  trellis-gen task archive login-timeout`,
		Args: noSuchCommand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_ = cmd.Help() // it only fails if nobody is reading
			return failed()
		},
	}
	cmd.AddCommand(
		newTaskCreateCommand(), newTaskStartCommand(), newTaskFinishCommand(), newTaskArchiveCommand(),
		newTaskReopenCommand(), newTaskSetStatusCommand(), newTaskSetCheckCommand(), newTaskSetAfterCommand(),
		newTaskCurrentCommand(), newTaskShowCommand(), newTaskReadyCommand(), newTaskListCommand(), newTaskListArchiveCommand(),
		newTaskAddContextCommand(), newTaskRemoveContextCommand(), newTaskListContextCommand(), newTaskValidateCommand(),
		newTaskSetCommand("set-branch", "branch", "Record the branch that a task is worked on", "feat/login"),
		newTaskSetCommand("set-base-branch", "base_branch", "Record the branch that a task will merge into", "develop"),
		newTaskSetCommand("set-scope", "scope", "Record a task's scope, as in a commit's subject", "auth"),
		newTaskSetMetaCommand(), newTaskAddSubtaskCommand(), newTaskRemoveSubtaskCommand(),
	)
	for _, sub := range cmd.Commands() {
		acceptFlagPrefixes(sub)
	}
	return cmd
}

// A taskRun is one run of a command that works on a project's tasks.
type taskRun struct {
	lifecycle.Project
	out io.Writer
}

// withTasks turns a function that needs the project's tasks into a command's RunE.
func withTasks(run func(r taskRun, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		root, err := workdir.Project()
		if err != nil {
			return err
		}
		project := lifecycle.Project{Store: task.Open(root), Session: currentSession(root), Stderr: cmd.ErrOrStderr()}
		return run(taskRun{project, cmd.OutOrStdout()}, args)
	}
}

// say prints a line of the result.
func (r taskRun) say(format string, args ...any) { printLine(r.out, format, args...) }

// note prints a line that is not part of the result.
func (r taskRun) note(format string, args ...any) { printLine(r.Stderr, format, args...) }

func (r taskRun) sayJSON(report any) error {
	line, err := task.JSONLine(report)
	if err == nil {
		_, err = io.WriteString(r.out, line)
	}
	return err
}

// completeTasks offers the active tasks for a command's first count arguments.
func completeTasks(count int) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= count {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return completeTaskFlag(cmd, args, typed)
	}
}

func completeTaskFlag(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	// Completion skips the root command's own handling of -C.
	dir, _ := cmd.Flags().GetString("chdir")
	root, err := spec.FindRoot(dir)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return task.Open(root).Completions(typed), cobra.ShellCompDirectiveNoFileComp
}
