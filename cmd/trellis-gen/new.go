package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/scaffold"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

func newNewCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "new KIND NAME",
		Short:     "Start an agent, skill, command or rule",
		Example:   "  trellis-gen new agent reviewer\n  trellis-gen new command db/migrate",
		Args:      cobra.ExactArgs(2),
		ValidArgs: scaffold.Kinds(),
		RunE: func(cmd *cobra.Command, args []string) error {
			kind := strings.TrimSuffix(strings.ToLower(args[0]), "s")
			if !slices.Contains(scaffold.Kinds(), kind) {
				return exit.UnknownName("kind", args[0], scaffold.Kinds())
			}
			root, err := workdir.Project()
			if err != nil {
				return err
			}
			path, err := scaffold.New(root, spec.Kind(kind), args[1])
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Created %s. Edit it, then run `trellis-gen generate`.\n", path)
			return nil
		},
	}
}
