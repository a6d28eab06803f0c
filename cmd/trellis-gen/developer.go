package main

import (
	"github.com/spf13/cobra"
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
			if len(args) > 0 {
				if err := r.SetDeveloper(args[0], force); err != nil {
					return err
				}
			}
			name, err := r.Developer()
			if err == nil {
				r.say("%s", name)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace the developer who is set; their journal stays")
	return cmd
}
