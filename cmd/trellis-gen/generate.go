package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/explain"
	"github.com/trellis-gen/trellis-gen/internal/migrate/unimported"
	"github.com/trellis-gen/trellis-gen/internal/watch"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
)

type generateFlags struct {
	check, diff, dryRun, force, strict, watch, staged, json bool
}

func (f generateFlags) writes() bool { return !f.check && !f.diff && !f.dryRun }

func newGenerateCommand() *cobra.Command {
	var flags generateFlags
	cmd := &cobra.Command{
		Use:     "generate [--force [PATH...]]",
		Aliases: []string{"update"},
		Short:   "Write each client's files from the source",
		Long: `Validate the source and write each enabled client's files. Outputs whose source
is gone are removed. A file that was edited by hand, or one in the way, stops the
run before anything is written.`,
		Example: `  trellis-gen generate
  trellis-gen generate --check --diff
  trellis-gen generate --force .claude/agents/reviewer.md`,
		Args: func(cmd *cobra.Command, paths []string) error {
			if len(paths) > 0 && !flags.force {
				return errors.New("paths are only for --force")
			} else if flags.staged && isGlobal(cmd) {
				return errors.New("--require-staged is for a repository, so it does not go with -g")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			root, err := workdir.Project()
			if err != nil {
				return err
			}
			options := forceOptions(root, flags.force, paths)
			options.KeepMergedLock = flags.staged
			if flags.watch {
				return watchAndGenerate(cmd, root, options, flags)
			}
			return generate(cmd, root, options, flags)
		},
	}
	set := cmd.Flags()
	set.BoolVar(&flags.check, "check", false, "write nothing, and fail if any output is out of date")
	set.BoolVar(&flags.diff, "diff", false, "write nothing, and print the changes as a diff")
	set.BoolVar(&flags.dryRun, "dry-run", false, "write nothing, and list the changes")
	set.BoolVar(&flags.force, "force", false, "replace files that are edited or in the way (all, or the PATHs), keeping a backup")
	set.BoolVar(&flags.strict, "strict", false, "fail if a platform loses or widens anything")
	set.BoolVar(&flags.watch, "watch", false, "generate again whenever the source changes")
	set.BoolVar(&flags.staged, "require-staged", false, "fail while any output is unstaged or untracked, for a git hook")
	set.BoolVar(&flags.json, "json", false, "print the changes and losses as JSON")
	for _, other := range []string{"force", "watch", "require-staged"} {
		cmd.MarkFlagsMutuallyExclusive("check", other)
	}
	cmd.MarkFlagsMutuallyExclusive("watch", "force")
	cmd.MarkFlagsMutuallyExclusive("json", "diff")
	return cmd
}

func forceOptions(root string, force bool, paths []string) (options generators.Options) {
	if force && len(paths) == 0 {
		options.Force = []string{"."}
	}
	for _, path := range paths {
		options.Force = append(options.Force, workdir.FromRoot(root, path))
	}
	return options
}

// openProject loads and renders the project that the working folder lies in.
func openProject() (*generators.Project, error) {
	root, err := workdir.Project()
	if err != nil {
		return nil, err
	}
	return openProjectAt(root, generators.Options{})
}

func openProjectAt(root string, options generators.Options) (*generators.Project, error) {
	collectGarbageRarely()
	defer showProgress("reading the source")()
	return generators.Open(root, options)
}

// generate runs the command once. The init and import commands end with it too.
func generate(cmd *cobra.Command, root string, options generators.Options, flags generateFlags) error {
	collectGarbageWithinBudget()
	if flags.writes() {
		if err := finishImport(cmd, root, options.Force); err != nil {
			return err
		}
	}
	project, err := openProjectAt(root, options)
	if err != nil {
		return err
	}
	if flags.strict {
		if losses := project.Output.Strict(); losses != nil {
			return append(losses, project.Warnings...)
		}
	}
	project.Source.DropHeaders()
	done := showProgress("generating")
	run, handWritten := project.Plan, unimported.Search{}
	if flags.writes() {
		run, handWritten = project.Generate, unimported.In(project)
	}
	plan, err := run()
	done()
	if err != nil && !errors.Is(err, generators.ErrConflicts) {
		return err
	}
	report := planReport{stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr(), project: project, plan: plan, flags: flags}
	err = report.print()
	if flags.check {
		err = cmp.Or(checkBudget(cmd, project, plan), err)
	}
	if err != nil {
		return err
	}
	if flags.writes() {
		report.mentionUnimported(handWritten)
	}
	if !flags.staged {
		return nil
	}
	return report.requireStaged()
}

func checkBudget(cmd *cobra.Command, project *generators.Project, plan *generators.Plan) error {
	over, err := explain.OverBudget(project, plan)
	if err != nil || over == nil {
		return err
	}
	printDiagnostics(cmd.ErrOrStderr(), over)
	return failed()
}

func watchAndGenerate(cmd *cobra.Command, root string, options generators.Options, flags generateFlags) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Fprintln(cmd.ErrOrStderr(), "Watching the source. Press Ctrl-C to stop.")
	once := func() {
		reportError(cmd.ErrOrStderr(), generate(cmd, root, options, flags))
		debug.FreeOSMemory() // the next run may be hours away
	}
	return watch.Source(ctx, root, once,
		func() { fmt.Fprintln(cmd.ErrOrStderr(), "Waiting for git to finish its merge, rebase or other work.") })
}
