package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
)

func newCleanCommand() *cobra.Command {
	var dryRun, force bool
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove everything that was generated",
		Long: `Remove the generated files, our parts of shared files, and the lock. The source,
and anything that was edited by hand, stay.`,
		Example: "  trellis-gen clean --dry-run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			root, err := workdir.Project()
			if err != nil {
				return err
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
				planReport{stdout: cmd.OutOrStdout(), plan: plan}.printChanges(plan.Changes)
			default:
				fmt.Fprintf(cmd.OutOrStdout(), "Cleaned: %s.\n", countChanges(plan.Changes))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "remove nothing, and list the changes")
	cmd.Flags().BoolVar(&force, "force", false, "remove outputs that were edited too, keeping a backup")
	return cmd
}
