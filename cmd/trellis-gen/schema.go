package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/schemas"
)

func newSchemaCommand() *cobra.Command {
	kinds := choiceNames(schemas.Kinds())
	return &cobra.Command{
		Use:     "schema [KIND]",
		Short:   "Print the JSON Schema of a kind of source file, or list the kinds",
		Example: "  trellis-gen schema agent",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return kinds, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				_, err := fmt.Fprintln(cmd.OutOrStdout(), strings.Join(kinds, "\n"))
				return err
			}
			kind, err := pickChoice("kind", args[0], schemas.Kinds())
			if err != nil {
				return err
			}
			schema, err := schemas.Text(kind)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(schema)
			}
			return err
		},
	}
}
