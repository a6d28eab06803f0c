package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/scaffold"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
)

func newEjectCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "eject NAME",
		Short: "Copy a built-in item or platform into the project, to change it",
		Long: `Copy a built-in agent, skill, command, platform or the workflow into .trellis/,
where it takes the built-in one's place. "shared" is the templates that platforms
have in common. Where an agent and a skill have one name, both are copied, unless
the kind stands before it.`,
		Example: "  trellis-gen eject agent/trellis-check\n  trellis-gen eject cursor",
		Args:    cobra.ExactArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return ejectableNames(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			root, err := workdir.Project()
			if err != nil {
				return err
			}
			found := scaffold.Find(args[0])
			if len(found) == 0 {
				return exit.UnknownName("built-in item or platform", args[0], ejectableNames())
			}
			written, err := scaffold.Eject(root, found)
			if err != nil {
				return err
			}
			for _, path := range written {
				fmt.Fprintln(cmd.OutOrStdout(), "Created", path)
			}
			return nil
		},
	}
}

func ejectableNames() (names []string) {
	for _, e := range scaffold.Ejectables() {
		names = append(names, e.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
