package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

func newGuardCheckCommand() *cobra.Command {
	var options guard.CheckOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Judge a change by its diff, and run the checkpoints",
		Long: `Judge a change by its diff, and run the checkpoints that gate a commit.

Without --staged or --base, the change is the work tree against HEAD, untracked
files included. The rules from before the change judge it too.`,
		Example: `  trellis-gen guard check
  trellis-gen guard check --base origin/main --json`,
		Args: cobra.NoArgs,
		RunE: withGuard(func(r guardRun, _ []string) (err error) {
			if r.Flags().Changed("base") && options.Base == "" {
				return exit.Errorf(exit.Usage, "--base is empty; give the branch or commit that the change will join")
			}
			if options.MessageFile != "" {
				if options.MessageFile, err = filepath.Abs(options.MessageFile); err != nil {
					return err
				}
			}
			options.Session, options.Output = currentSession(r.root), r.ErrOrStderr()
			report, err := guard.Check(r.Context(), r.root, options)
			if err != nil {
				return err
			}
			if annotateReport(report); asJSON {
				err = printJSON(r.OutOrStdout(), report)
			} else {
				r.printReport(report, options)
			}
			return failIf(len(report.Violations) > 0, err)
		}),
	}
	cmd.Flags().BoolVar(&options.Staged, "staged", false, "judge what is staged for the next commit")
	cmd.Flags().StringVar(&options.Base, "base", "", "judge the commits that HEAD has and `REF` does not")
	cmd.Flags().StringVar(&options.MessageFile, "message-file", "",
		"take waivers from the commit message in `FILE`, and add those granted to the task")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("staged", "base")
	cmd.MarkFlagsMutuallyExclusive("message-file", "base")
	return cmd
}

func placeOf(v guard.Violation) schemas.Position {
	if v.Path == "" {
		return v.Source
	}
	return schemas.Position{File: v.Path, Line: v.Line}
}

// located puts a violation's file and line before a message about it.
func located(v guard.Violation, message string) string {
	switch {
	case v.Path == "":
		return message
	case v.Line > 0:
		return fmt.Sprintf("%s:%d: %s", v.Path, v.Line, message)
	}
	if rest, ok := strings.CutPrefix(message, v.Path+" "); ok {
		message = "this file " + rest
	}
	return v.Path + ": " + message
}

func annotateReport(report *guard.Report) {
	for _, v := range report.Violations {
		annotate(schemas.Errorf(placeOf(v), "%s", v))
	}
	for _, w := range report.Waived {
		annotate(schemas.Warnf(placeOf(w.Violation), "%s", describeWaived(w)))
	}
}

func describeWaived(w guard.Waived) string {
	by := "by the commit message"
	if w.Waiver.Commit != "" {
		by = "by commit " + w.Waiver.Commit
	} else if w.Waiver.Task != "" {
		by = "for task " + w.Waiver.Task
	}
	return fmt.Sprintf("waived %s: %s (%s): %s", by, w.Problem, w.Citation(), w.Waiver.Reason)
}

func (r guardRun) printReport(report *guard.Report, options guard.CheckOptions) {
	for _, v := range report.Violations {
		r.say("%s", located(v, v.String()))
	}
	for _, w := range report.Waived {
		r.say("%s", located(w.Violation, describeWaived(w)))
	}
	for _, note := range report.Notes {
		r.say("note: %s", note)
	}
	switch {
	case len(report.Violations) > 0:
		r.say("%s. A person can override a rule with the commit trailer `Guard-Waive: %s REASON`.",
			text.Count(len(report.Violations), "violation"), report.Violations[0].Rule)
	case options.MessageFile != "": // a commit that passes goes on quietly
	case report.Rules == 0:
		r.say(noRulesAdvice)
	default:
		r.say("No violations in %s.", text.Count(report.Files, "changed file"))
	}
}

func newGuardCheckpointCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "checkpoint [NAME]",
		Short:   "Run a checkpoint, or all of them, and record the result for the files as they are",
		Example: "  trellis-gen guard checkpoint lint",
		Args:    cobra.MaximumNArgs(1),
		RunE: withRules(func(r guardRun, project *guard.Project, args []string) error {
			due, err := project.ChooseCheckpoints(args...)
			if err != nil {
				return err
			}
			var failures error
			for _, checkpoint := range due {
				if err := project.RunCheckpoint(r.Context(), checkpoint, r.ErrOrStderr()); err != nil {
					failures = errors.Join(failures, fmt.Errorf("checkpoint %s did not pass: %w", checkpoint.Subject, err))
				} else {
					r.say("Checkpoint %s passed.", checkpoint.Subject)
				}
			}
			return failures
		}),
	}
}

func newGuardStepCommand() *cobra.Command {
	var ref string
	var pairs []string
	done := &cobra.Command{
		Use:     "done NAME",
		Short:   "Finish the next step of a task: check its outputs and run its commands",
		Example: "  trellis-gen guard step done write_tests --output test_file_paths=tests/test_pool.py",
		Args:    cobra.ExactArgs(1),
		RunE: withRules(func(r guardRun, project *guard.Project, args []string) error {
			outputs := map[string]string{}
			for _, pair := range pairs {
				key, value, ok := strings.Cut(pair, "=")
				if !ok {
					return exit.Errorf(exit.Usage, "--output takes KEY=VALUE, and %q has no =", pair)
				}
				outputs[key] = strings.TrimPrefix(outputs[key]+", "+value, ", ")
			}
			t, err := r.task(project, ref)
			if err != nil {
				return err
			}
			progress, err := project.FinishStep(r.Context(), t, args[0], outputs, r.ErrOrStderr())
			if err != nil {
				return err
			}
			if open := progress.Open(); len(open) > 0 {
				r.say("Step %s is done. %s", args[0], project.NextStep(open[0]))
			} else {
				r.say("Step %s is done, and with it all the steps of %s.", args[0], t.Name)
			}
			return nil
		}),
	}
	done.Flags().StringArrayVar(&pairs, "output", nil, "what the step produced, as `KEY=VALUE`; repeatable")
	done.Flags().StringVar(&ref, "task", "", "the `TASK`, if not the current one")
	cmd := &cobra.Command{Use: "step", Short: "Work through the steps of a task", Example: done.Example}
	cmd.AddCommand(done)
	return cmd
}

func newGuardWaiveCommand() *cobra.Command {
	var ref, reason string
	var revoke bool
	cmd := &cobra.Command{
		Use:   "waive RULE [REASON...]",
		Short: "Let agents past a rule for one task",
		Long: `Let agents past a rule for one task. The git hook adds a Guard-Waive trailer to
that task's commits, which CI lists for review. Agents cannot run this command.

RULE is a name from "guard status", or a kind of rule such as read_only_paths.`,
		Example: "  trellis-gen guard waive read_only_paths:infra/ the task moves the load balancer",
		Args:    cobra.MinimumNArgs(1),
		RunE: withRules(func(r guardRun, project *guard.Project, args []string) error {
			t, err := r.task(project, ref)
			if err != nil {
				return err
			}
			if revoke {
				if err = project.Revoke(t, args[0]); err == nil {
					r.say("%s applies to task %s again.", args[0], t.Name)
				}
				return err
			}
			if err = project.Waive(t, args[0], cmp.Or(reason, strings.Join(args[1:], " "))); err == nil {
				r.say("%s is waived for task %s.", args[0], t.Name)
				if !project.GitHookInstalled() {
					r.say("Run `trellis-gen guard install`, or its commits will lack the trailer that CI needs.")
				}
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&ref, "task", "", "the `TASK`, if not the current one")
	cmd.Flags().StringVar(&reason, "reason", "", "why, for the commits' trailer")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take the waiver back")
	return cmd
}
