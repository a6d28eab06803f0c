package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/runtime/journal"
)

func newDeveloperCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "developer [NAME]",
		Short: "Print who works in this checkout, or name them and set up their journal",
		Example: `  trellis-gen developer alice
  trellis-gen developer`,
		Args: cobra.MaximumNArgs(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			name := journal.Developer(r.Root)
			if len(args) > 0 && name != "" && name != args[0] && !force {
				r.note("note: the developer stays %s; --force changes that", name)
			} else if len(args) > 0 {
				if err := journal.SetUp(r.Root, args[0]); err != nil {
					return err
				}
				name = args[0]
			}
			if name == "" {
				return r.noDeveloper()
			}
			r.say("%s", name)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace the developer who is set; their journal stays")
	return cmd
}

// noDeveloper is the error of a command that needs to know who works here.
func (r taskRun) noDeveloper() error {
	return fmt.Errorf("no developer is set; run `%s`", r.Call("developer NAME"))
}
