package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/explain"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

func newValidateCommand() *cobra.Command {
	var asJSON, strict bool
	cmd := &cobra.Command{
		Use:   "validate",
		Short: "Check the source, and write nothing",
		Long: `Check the source, and write nothing. It also warns of links, imports, scripts and
names that lead nowhere, and fails if a client is sent more than the config's budget.`,
		Example: "  trellis-gen validate\n  trellis-gen validate --strict --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			project, err := openProject()
			if err == nil {
				err = project.Verify()
			}
			var found schemas.Diagnostics
			if err == nil {
				found, err = examine(project)
			}
			problems, invalid := errors.AsType[schemas.Diagnostics](err)
			if err != nil && !invalid {
				return err
			}
			if project != nil {
				problems.Add(slices.Concat(project.Warnings, found).Sorted()...)
				if strict {
					problems.Add(project.Output.Strict()...)
				}
			}
			problems = problems.Validated(strict)
			if asJSON {
				return printValidation(cmd, problems)
			}
			if problems.HasErrors() {
				return problems
			}
			printDiagnostics(cmd.ErrOrStderr(), problems)
			source := project.Source
			fmt.Fprintf(cmd.OutOrStdout(), "Valid: %s, %s, %s and %s for %s.\n",
				text.Count(len(source.Agents), "agent"), text.Count(len(source.Skills), "skill"),
				text.Count(len(source.Commands), "command"), text.Count(len(source.Rules), "rule"),
				text.Count(len(project.Platforms), "platform"))
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the diagnostics as JSON")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too, and if a platform loses or widens anything")
	return cmd
}

// examine runs the checks that look beyond the source, which generate leaves out for speed.
func examine(project *generators.Project) (schemas.Diagnostics, error) {
	dead, err := project.DeadReferences()
	if err != nil {
		return nil, err
	}
	over, err := explain.OverBudget(project, nil)
	return append(dead, over...), err
}

func printValidation(cmd *cobra.Command, problems schemas.Diagnostics) error {
	err := printJSON(cmd.OutOrStdout(), struct {
		Valid       bool                 `json:"valid"`
		Diagnostics []schemas.Diagnostic `json:"diagnostics"`
	}{!problems.HasErrors(), orEmpty(problems.Sorted())})
	if err == nil && problems.HasErrors() {
		return exit.Silently(exit.Usage)
	}
	return err
}
