package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/doctor"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

func newDoctorCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor [PLATFORM...]",
		Short: "Check that the generated files will work on this machine",
		Long: `Check that hooks can find this program, that the generated files are current, and
that each client has its hooks registered and trusts the project. In a sub-folder, it
also says what a client started there would not load.

A trust step is yours to take in the client, and only if you use it, so it fails
the check only for a PLATFORM that you name.`,
		Example: `  trellis-gen doctor
  trellis-gen doctor codex --json`,
		ValidArgsFunction: completePlatforms,
		RunE:              func(cmd *cobra.Command, names []string) error { return runDoctor(cmd.OutOrStdout(), names, asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	return cmd
}

func runDoctor(out io.Writer, names []string, asJSON bool) error {
	project, err := openProject()
	if err != nil {
		return err
	}
	var enabled []string
	for _, p := range project.Platforms {
		enabled = append(enabled, p.Name)
	}
	for i, name := range names {
		if names[i] = strings.ToLower(name); !slices.Contains(enabled, names[i]) {
			return exit.UnknownName("enabled platform", name, enabled)
		}
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	findings, err := doctor.Examine(project, dir, names)
	if err != nil {
		return err
	}
	if asJSON {
		err = printJSON(out, findings)
	} else {
		err = printFindings(out, findings)
	}
	if err == nil && slices.ContainsFunc(findings, func(f doctor.Finding) bool {
		return f.Status == doctor.Failed || f.Status == doctor.ToDo && len(names) > 0
	}) {
		return failed()
	}
	return err
}

func printFindings(out io.Writer, findings []doctor.Finding) error {
	table := newTable(out)
	for _, f := range findings {
		fmt.Fprintf(table, "%s\t%s\t%s\n", f.Status, cmp.Or(f.Platform, f.Check), text.Printable(f.Detail))
		if f.Fix != "" {
			fmt.Fprintf(table, "\t\tfix: %s\n", text.Printable(f.Fix))
		}
	}
	return table.Flush()
}
