package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/runtimeconfig"
	"github.com/trellis-gen/trellis-gen/internal/text"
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
			return exit.Silently(exit.Failure)
		},
	}
	cmd.AddCommand(
		newTaskCreateCommand(), newTaskStartCommand(), newTaskFinishCommand(), newTaskArchiveCommand(),
		newTaskCurrentCommand(), newTaskListCommand(), newTaskListArchiveCommand(),
		newTaskAddContextCommand(), newTaskListContextCommand(), newTaskValidateCommand(),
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
	*task.Store
	session     session.Key
	out, stderr io.Writer
}

// withTasks makes a command's RunE of a function that needs the project.
func withTasks(run func(r taskRun, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		root, err := projectRoot()
		if err != nil {
			return err
		}
		return run(taskRun{task.Open(root), currentSession(root), cmd.OutOrStdout(), cmd.ErrOrStderr()}, args)
	}
}

func (r taskRun) config() (runtimeconfig.Tasks, error) {
	config, err := spec.ReadConfig(os.DirFS(r.Root))
	return config.Tasks, err
}

// say prints a line of the result.
func (r taskRun) say(format string, args ...any) {
	fmt.Fprintln(r.out, text.Printable(fmt.Sprintf(format, args...)))
}

// note prints a line that is not part of the result.
func (r taskRun) note(format string, args ...any) {
	fmt.Fprintln(r.stderr, text.Printable(fmt.Sprintf(format, args...)))
}

func (r taskRun) sayJSON(report any) error {
	line, err := task.JSONLine(report)
	if err == nil {
		_, err = io.WriteString(r.out, line)
	}
	return err
}

// runHooks runs lifecycle commands in order. A failure only warns.
func (r taskRun) runHooks(config runtimeconfig.Tasks, lines []runtimeconfig.ShellLine, dir string) {
	for _, line := range lines {
		if err := r.RunHook(line, dir, time.Duration(config.Hooks.TimeoutSeconds)*time.Second, r.stderr); err != nil {
			r.note("warning: the hook `%s` failed: %v", line, err)
		}
	}
}

// acceptFlagPrefixes lets any unambiguous start of a flag's name stand for it.
func acceptFlagPrefixes(cmd *cobra.Command) {
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, typed string) pflag.NormalizedName {
		meant, matches := typed, 0
		for _, name := range names {
			if strings.HasPrefix(name, typed) {
				meant, matches = name, matches+1
			}
		}
		if matches != 1 {
			meant = typed
		}
		return pflag.NormalizedName(meant)
	})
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
