package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

func newGuardInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init",
		Short:   "Write a few starter rules that fit the repository",
		Example: "  trellis-gen guard init && trellis-gen generate && trellis-gen guard install",
		Args:    cobra.NoArgs,
		RunE: withGuard(func(r guardRun, _ []string) error {
			files, err := guard.Init(r.root)
			if err == nil {
				r.say("Wrote %s.", strings.Join(files, ", "))
				r.say("Review them, then run `trellis-gen generate` for the clients' hooks " +
					"and `trellis-gen guard install` for git's.")
			}
			return err
		}),
	}
}

func newGuardInstallCommand() *cobra.Command {
	var worktrees bool
	cmd := &cobra.Command{
		Use:     "install",
		Short:   "Check every commit, through git's commit-msg hook",
		Example: "  trellis-gen guard install",
		Args:    cobra.NoArgs,
		RunE: withGuard(func(r guardRun, _ []string) error {
			install := guard.Install
			if worktrees {
				install = guard.CoverWorktrees
			}
			changed, err := install(r.root)
			if err != nil {
				changed = nil // the last of them may not have been written
			}
			for _, file := range changed {
				r.say("Added the check to %s.", file)
			}
			if err == nil && len(changed) == 0 && !worktrees {
				r.say("Git already runs the check.")
			}
			return errors.Join(err, hook.KeepLocalEntries(r.root))
		}),
	}
	cmd.Flags().BoolVar(&worktrees, "worktrees", false, "only give the hook to worktrees in which husky is not installed yet")
	return cmd
}

func newGuardTestCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "test",
		Short:   "Put the examples beside the rules to the hook, without running them",
		Example: "  trellis-gen guard test",
		Args:    cobra.NoArgs,
		RunE: withRules(func(r guardRun, project *guard.Project, _ []string) error {
			results, failed := project.Test(), 0
			if len(results) == 0 {
				return exit.Errorf(exit.Failure, "there are no examples; list some under `cases:` in %s/tests.yaml",
					guardrules.Folder)
			}
			for _, result := range results {
				if result.Failure == "" {
					continue
				}
				if failed++; !asJSON {
					r.say("%s: %s: %s", result.Source, result.Name, result.Failure)
				}
			}
			if asJSON {
				return failIf(failed > 0, printJSON(r.OutOrStdout(), results))
			}
			r.say("%d of %s passed.", len(results)-failed, text.Count(len(results), "case"))
			return failIf(failed > 0, nil)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func newGuardLintCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "lint",
		Short:   "Find rules that match nothing, steps that verify nothing, and too many rules",
		Example: "  trellis-gen guard lint",
		Args:    cobra.NoArgs,
		RunE: withRules(func(r guardRun, project *guard.Project, _ []string) error {
			findings, err := project.Lint()
			switch {
			case err != nil:
			case asJSON:
				err = printJSON(r.OutOrStdout(), findings)
			case len(findings) > 0:
				printDiagnostics(r.OutOrStdout(), findings)
			default:
				r.say("Nothing to report on %s.", text.Count(len(project.Rules.Rules()), "rule"))
			}
			return failIf(len(findings) > 0, err)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
