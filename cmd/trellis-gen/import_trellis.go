package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/migrate"
	"github.com/trellis-gen/trellis-gen/internal/migrate/fromtrellis"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

func importTrellis(cmd *cobra.Command, root string, flags importFlags) error {
	migration, err := fromtrellis.Plan(root)
	var outcome *migrate.Outcome
	if err == nil && !flags.dryRun {
		outcome, err = migration.Apply()
	}
	if err != nil {
		return err
	}
	if flags.json {
		err = printJSON(cmd.OutOrStdout(), map[string]any{
			"steps": orEmpty(migration.Steps), "notes": orEmpty(migration.Notes), "replaced": orEmpty(migration.Replaced),
		})
		cmd.SetOut(io.Discard)
	} else {
		printTrellisImport(cmd.OutOrStdout(), cmd.ErrOrStderr(), migration, flags.dryRun)
	}
	if err != nil || flags.dryRun {
		return err
	}
	report := planReport{stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr(), project: outcome.Project, plan: outcome.Plan}
	return report.print()
}

func printTrellisImport(stdout, stderr io.Writer, migration *fromtrellis.Migration, dryRun bool) {
	for _, step := range migration.Steps {
		fmt.Fprintln(stdout, text.Printable(step.String()))
	}
	for _, note := range migration.Notes {
		fmt.Fprintln(stderr, "note:", text.Printable(note))
	}
	if dryRun {
		for _, name := range migration.Replaced {
			fmt.Fprintln(stdout, "remove", text.Printable(name))
		}
		fmt.Fprintln(stdout, "Nothing written.")
	}
}

// adviseCatchingUp speaks to someone who has pulled a teammate's move from Trellis. In
// folders that git ignores, they still have Trellis's files where ours belong.
func adviseCatchingUp(stderr io.Writer, root string) {
	if fromtrellis.Installed(root) {
		fmt.Fprintln(stderr, "This checkout still has files of Trellis's. `trellis-gen import --from trellis` replaces them.")
	}
}
