package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/migrate"
	"github.com/trellis-gen/trellis-gen/internal/migrate/edits"
	"github.com/trellis-gen/trellis-gen/internal/migrate/fromtrellis"
	"github.com/trellis-gen/trellis-gen/internal/migrate/unimported"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
	"github.com/trellis-gen/trellis-gen/platforms"
)

const trellisOrigin = "trellis"

type importFlags struct {
	from         []string
	dryRun, json bool
}

func newImportCommand() *cobra.Command {
	var flags importFlags
	cmd := &cobra.Command{
		Use:   "import [PATH...]",
		Short: "Bring clients' own files, or a hand edit, into the source",
		Long: `Copy the instructions, agents, skills, commands, rules, MCP servers, denies and
hooks of the clients in use into .trellis/, and generate. Nothing is moved,
renamed or rewritten: whatever would not come out the same is listed, and stays yours.

With a PATH, only that file or folder is read. If it is a generated file that was
edited by hand, the edit is made in its source.`,
		Example: `  trellis-gen import --dry-run
  trellis-gen import --from claude,cursor
  trellis-gen import --from rulesync
  trellis-gen import .codex/agents/reviewer.toml`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			root := workdir.ProjectOrRepository()
			options, err := flags.options(root, paths)
			if isGlobal(cmd) && (options.Rulesync || slices.Contains(flags.from, trellisOrigin)) {
				return exit.Errorf(exit.Usage, "--from %s reads a project, so it does not go with -g", flags.from[0])
			}
			if err == nil && !flags.dryRun {
				err = finishImport(cmd, root, nil)
			}
			if err != nil {
				return err
			}
			if slices.Contains(flags.from, trellisOrigin) {
				return importTrellis(cmd, root, flags)
			}
			if fromtrellis.Installed(root) {
				return exit.Errorf(exit.Usage,
					"this is a Trellis project; bring it over first, with `trellis-gen import --from trellis`")
			}
			return importFiles(cmd, root, options, flags)
		},
	}
	cmd.Flags().StringSliceVar(&flags.from, "from", nil, "read only these `PLATFORMS`, or a project of rulesync or trellis")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "write nothing, and list what would change")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print the report as JSON")
	completeFlag(cmd, "from", func([]string) []string { return importOrigins(workdir.ProjectOrRepository()) })
	return cmd
}

func importOrigins(root string) []string {
	return append(platforms.Open(workdir.Files(root)).Names(), migrate.Rulesync, trellisOrigin)
}

func (f *importFlags) options(root string, paths []string) (options migrate.Options, err error) {
	for i, name := range f.from {
		name = strings.ToLower(strings.TrimSpace(name))
		switch f.from[i] = name; {
		case !slices.Contains(importOrigins(root), name):
			return options, unknownPlatform("origin", name, importOrigins(root))
		case name != migrate.Rulesync && name != trellisOrigin:
			options.From = append(options.From, name)
		case len(f.from) > 1 || len(paths) > 0:
			return options, exit.Errorf(exit.Usage, "--from %s takes the whole project, so it goes with no other origin or path",
				name)
		default:
			options.Rulesync = name == migrate.Rulesync
		}
	}
	for _, path := range paths {
		options.Paths = append(options.Paths, workdir.FromRoot(root, path))
	}
	return options, nil
}

func runImport(root string, options migrate.Options, dryRun bool) (*migrate.Migration, *migrate.Outcome, error) {
	migration, err := migrate.New(root)
	if err == nil {
		err = edits.Plan(migration, options.Paths)
	}
	if err == nil {
		err = migration.AddClients(options)
	}
	if err != nil {
		return nil, nil, err
	}
	finish := migration.Apply
	if dryRun {
		finish = migration.Check
	}
	outcome, err := finish()
	return migration, outcome, err
}

func importFiles(cmd *cobra.Command, root string, options migrate.Options, flags importFlags) error {
	collectGarbageRarely()
	done := showProgress("importing")
	migration, outcome, err := runImport(root, options, flags.dryRun)
	done()
	if errors.Is(err, generators.ErrConflicts) {
		printSkipped(cmd.ErrOrStderr(), migration.Skipped)
		printConflicts(cmd.ErrOrStderr(), outcome.Plan)
		return failed()
	} else if err != nil {
		return err
	}
	if flags.json {
		err = printJSON(cmd.OutOrStdout(), migration.Report)
		cmd.SetOut(io.Discard)
	} else {
		printImport(cmd.OutOrStdout(), cmd.ErrOrStderr(), &migration.Report, flags.dryRun)
	}
	if migration.Empty() && options.Paths != nil && migration.Skipped != nil {
		return failed()
	}
	if err != nil || outcome == nil {
		return err
	}
	if !flags.dryRun {
		report := planReport{stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr(), project: outcome.Project, plan: outcome.Plan}
		err = report.print()
		if options.Paths == nil {
			unimported.In(outcome.Project).New(outcome.Plan) // what is left has been listed, so generate need not mention it
		}
	}
	if onlyEdits := len(migration.Imported) == 1 && migration.Imported["edit"] > 0; !onlyEdits {
		printEffects(cmd.OutOrStdout(), migration.Clients)
	}
	return err
}

// finishImport completes an import that was killed. Generating without it would
// write the imported text and hooks beside their originals.
func finishImport(cmd *cobra.Command, root string, force []string) error {
	outcome, err := migrate.Resume(root, force)
	if errors.Is(err, generators.ErrConflicts) {
		printConflicts(cmd.ErrOrStderr(), outcome.Plan)
		return failed()
	}
	if err == nil && outcome != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Finished an import that was interrupted. What it replaced is kept in %s/backups.\n",
			trellisdir.Runtime)
	}
	return err
}

func printImport(stdout, stderr io.Writer, report *migrate.Report, dryRun bool) {
	for _, difference := range report.Differences {
		printLine(stderr, "%s", difference.Summary)
	}
	printSkipped(stderr, report.Skipped)
	verb := "Imported"
	if dryRun {
		verb = "Nothing written. A run would import"
		for _, path := range report.Written {
			fmt.Fprintln(stdout, "write", text.Printable(path))
		}
		for _, path := range report.TakenOver {
			fmt.Fprintln(stdout, "take over", text.Printable(path))
		}
		for _, path := range report.Removed {
			fmt.Fprintln(stdout, "remove", text.Printable(path))
		}
	}
	if report.Empty() {
		fmt.Fprintln(stdout, "Nothing to import.")
		return
	}
	enabled := ""
	if report.Enabled != nil {
		enabled = ", for " + strings.Join(report.Enabled, ", ")
	}
	fmt.Fprintf(stdout, "%s %s into %s/%s.\n", verb, countImported(report), trellisdir.Name, text.Printable(enabled))
}

func countImported(report *migrate.Report) string {
	if len(report.Imported)+len(report.TakenOver) == 0 {
		return "nothing"
	}
	return cmp.Or(countKinds(report.Imported), "the changes in "+text.Count(len(report.TakenOver), "file"))
}

func countKinds(counts map[string]int) string {
	var parts []string
	kinds := []string{
		"edit", "instructions", "agent", "skill", "skill description", "command", "rule", "MCP server", "permission rule", "hook",
	}
	for _, kind := range kinds {
		if count := counts[kind]; count > 0 {
			parts = append(parts, text.Count(count, strings.Replace(kind, "instructions", "instruction file", 1)))
		}
	}
	return strings.Join(parts, ", ")
}

func printEffects(stdout io.Writer, effects []migrate.Effect) {
	if effects == nil {
		return
	}
	table := newTable(stdout)
	fmt.Fprintln(table, "\nCLIENT\tALWAYS-ON BYTES\tGAINS\tNEEDS TRELLIS-GEN INSTALLED")
	for _, e := range effects {
		printLine(table, "%s\t%d -> %d\t%s\t%s", e.Platform, e.AlwaysOnBefore, e.AlwaysOnAfter,
			cmp.Or(countKinds(e.Gains), "nothing"), cmp.Or(strings.Join(e.NeedsProgram, ", "), "nothing"))
	}
	_ = table.Flush() // as with every other line of the report
}

func printSkipped(stderr io.Writer, skipped []migrate.Skipped) {
	if len(skipped) > 0 {
		fmt.Fprintln(stderr, "Skipped, and left as it is:")
	}
	for _, skip := range migrate.Abridge(skipped) {
		fmt.Fprintln(stderr, text.Printable("  "+skip.Path+": "+skip.Why))
	}
}
