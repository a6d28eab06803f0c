package main

import (
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/exit"
)

// version is stamped by release builds.
var version string

// The groups of commands in the help.
const (
	groupGenerator = "generator"
	groupRuntime   = "runtime"
)

type topLevel struct {
	name, group string
	build       func() *cobra.Command
}

// commands lists each top-level command with the function that builds it, so that a run builds
// only the one that it needs. Building all would make a hook a tenth slower.
func commands() []topLevel {
	return []topLevel{
		{"init", groupGenerator, newInitCommand},
		{"generate", groupGenerator, newGenerateCommand},
		{"validate", groupGenerator, newValidateCommand},
		{"explain", groupGenerator, newExplainCommand},
		{"doctor", groupGenerator, newDoctorCommand},
		{"new", groupGenerator, newNewCommand},
		{"eject", groupGenerator, newEjectCommand},
		{"import", groupGenerator, newImportCommand},
		{"pack", groupGenerator, newPackCommand},
		{"clean", groupGenerator, newCleanCommand},
		{"platforms", groupGenerator, newPlatformsCommand},
		{"schema", groupGenerator, newSchemaCommand},
		{"task", groupRuntime, newTaskCommand},
		{"context", groupRuntime, newContextCommand},
		{"journal", groupRuntime, newJournalCommand},
		{"developer", groupRuntime, newDeveloperCommand},
		{"guard", groupRuntime, newGuardCommand},
		{"channel", groupRuntime, newChannelCommand},
		{"status", groupRuntime, newStatusCommand},
		{"mem", groupRuntime, newMemCommand},
		{"hook", groupRuntime, newHookCommand},
		{"launch", groupRuntime, newLaunchCommand},
	}
}

// newRootCommand builds the tree that args need, or all of it.
func newRootCommand(args ...string) *cobra.Command {
	var dir string
	root := &cobra.Command{
		Use:   "trellis-gen",
		Short: "Write agents, skills, commands and rules once, for every AI coding client",
		Example: `  trellis-gen init --platforms claude,codex
  trellis-gen generate --check`,
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if dir != "" {
				if err := os.Chdir(dir); err != nil {
					return usageError(cmd, err)
				}
			}
			if err := followGlobal(cmd); err != nil {
				return err
			}
			if err := cmd.ValidateRequiredFlags(); err != nil {
				return usageError(cmd, err)
			}
			return usageError(cmd, cmd.ValidateFlagGroups())
		},
	}
	root.PersistentFlags().StringVarP(&dir, "chdir", "C", "", "run as if started in `DIR`")
	root.SetFlagErrorFunc(usageError)
	root.AddGroup(
		&cobra.Group{ID: groupGenerator, Title: "Generator:"},
		&cobra.Group{ID: groupRuntime, Title: `Runtime (also under "trellis-gen runtime"):`},
	)
	needed := commands()
	if i := slices.IndexFunc(needed, func(c topLevel) bool { return len(args) > 0 && c.name == args[0] }); i >= 0 {
		needed = needed[i : i+1]
	}
	for _, c := range needed {
		cmd := c.build()
		cmd.GroupID = c.group
		offerGlobal(cmd)
		root.AddCommand(cmd)
	}
	markUsageErrors(root)
	tidyHelp(root)
	root.SetArgs(args)
	return root
}

// markUsageErrors makes wrong arguments and unknown sub-commands exit with
// the usage code, throughout the tree.
func markUsageErrors(cmd *cobra.Command) {
	if !cmd.Runnable() {
		cmd.Args = noSuchCommand
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error { return usageError(cmd, check(cmd, args)) }
	}
	for _, sub := range cmd.Commands() {
		markUsageErrors(sub)
	}
}

func noSuchCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			names = append(names, sub.Name())
		}
	}
	return exit.UnknownName("command", args[0], names)
}

func usageError(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return exit.Errorf(exit.Usage, "%w\nSee '%s --help'.", err, cmd.CommandPath())
}

// withoutRuntimeWord drops the optional word "runtime" before a command.
func withoutRuntimeWord(args []string) []string {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == groupRuntime:
			return slices.Delete(slices.Clone(args), i, i+1)
		case arg == "-C" || arg == "--chdir":
			i++
		case arg != "help" && !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, cobra.ShellCompRequestCmd):
			return args
		}
	}
	return args
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
