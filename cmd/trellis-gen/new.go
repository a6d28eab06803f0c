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
	var folder string
	cmd := &cobra.Command{
		Use:   "new KIND [NAME]",
		Short: "Start an agent, skill, command, rule or instructions",
		Example: `  trellis-gen new agent reviewer
  trellis-gen new command db/migrate
  trellis-gen new instructions --folder services/api`,
		Args:      cobra.RangeArgs(1, 2),
		ValidArgs: scaffold.Kinds(),
		RunE: func(cmd *cobra.Command, args []string) error {
			i := slices.IndexFunc(scaffold.Kinds(), func(kind string) bool {
				return strings.TrimSuffix(kind, "s") == strings.TrimSuffix(strings.ToLower(args[0]), "s")
			})
			if i < 0 {
				return exit.UnknownName("kind", args[0], scaffold.Kinds())
			}
			root, err := workdir.Project()
			if err != nil {
				return err
			}
			if folder != "" {
				folder = workdir.FromRoot(root, folder)
			}
			path, err := scaffold.New(root, folder, spec.Kind(scaffold.Kinds()[i]), strings.Join(args[1:], ""))
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Created %s. Edit it, then run `trellis-gen generate`.\n", path)
			return nil
		},
	}
	cmd.Flags().StringVar(&folder, "folder", "", "start it for the sub-folder `PATH` alone")
	_ = cmd.MarkFlagDirname("folder")
	return cmd
}
