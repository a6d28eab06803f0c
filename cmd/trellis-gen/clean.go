package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/migrate/keep"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
)

func newCleanCommand() *cobra.Command {
	var dryRun, force, keepOutputs bool
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove everything that was generated",
		Long: `Remove the generated files, our parts of shared files, and the lock. The source,
and anything that was edited by hand, stay.

With --keep the generated files stay too, as your own: without our markers, and
without what needs this program, which is listed.`,
		Example: `  trellis-gen clean --dry-run
  trellis-gen clean --keep`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			root, err := workdir.Generated()
			if err != nil {
				return err
			}
			if keepOutputs {
				return handOver(cmd, root, forceOptions(root, force, nil), dryRun)
			}
			var plan *generators.Plan
			if options := forceOptions(root, force, nil); dryRun {
				plan, err = generators.NewPlan(root, nil, options)
			} else {
				plan, err = generators.Clean(root, options)
			}
			if err != nil && !errors.Is(err, generators.ErrConflicts) {
				return err
			}
			printConflicts(cmd.ErrOrStderr(), plan)
			if len(plan.Conflicts) > 0 {
				return failed()
			}
			printLeftovers(cmd.ErrOrStderr(), plan)
			switch {
			case len(plan.Changes) == 0:
				fmt.Fprintln(cmd.OutOrStdout(), "Nothing to clean.")
			case dryRun:
				return planReport{stdout: cmd.OutOrStdout(), plan: plan}.printChanges(plan.Changes)
			default:
				fmt.Fprintf(cmd.OutOrStdout(), "Cleaned: %s.\n", countChanges(plan.Changes))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "remove nothing, and list the changes")
	cmd.Flags().BoolVar(&force, "force", false, "remove outputs that were edited too, keeping a backup")
	cmd.Flags().BoolVar(&keepOutputs, "keep", false, "leave the outputs as your own files, which need no trellis-gen")
	return cmd
}

func handOver(cmd *cobra.Command, root string, options generators.Options, dryRun bool) error {
	project, err := openProjectAt(root, options)
	if err != nil {
		return err
	}
	handover, err := keep.New(project)
	if err != nil {
		return err
	}
	run := handover.Apply
	if dryRun {
		run = handover.Plan
	}
	plan, err := run(options)
	if err != nil && !errors.Is(err, generators.ErrConflicts) {
		return err
	}
	stdout, stderr := cmd.OutOrStdout(), cmd.ErrOrStderr()
	if printConflicts(stderr, plan); len(plan.Conflicts) > 0 {
		return failed()
	}
	if handover.Dropped != nil {
		printLine(stderr, "These need trellis-gen, and are dropped:")
	}
	for _, dropped := range handover.Dropped {
		printLine(stderr, "  %s", dropped)
	}
	for _, source := range handover.Calling {
		printLine(stderr, "The text from %s still calls trellis-gen; edit its copies.", source)
	}
	printLeftovers(stderr, plan)
	if dryRun {
		if err := (planReport{stdout: stdout, plan: plan}).printChanges(plan.Changes); err != nil {
			return err
		}
		printLine(stdout, "Nothing written. A run would leave you %s.", text.Count(len(plan.Outputs), "file"))
	} else {
		printLine(stdout, "Kept %s as your own. No client reads the source in %s/ any more.",
			text.Count(len(plan.Outputs), "file"), trellisdir.Name)
	}
	return nil
}
