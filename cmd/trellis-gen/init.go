package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/migrate"
	"github.com/trellis-gen/trellis-gen/internal/runtime/journal"
	"github.com/trellis-gen/trellis-gen/internal/scaffold"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

type initFlags struct {
	platforms  []string
	user       string
	noWorkflow bool
}

func newInitCommand() *cobra.Command {
	var flags initFlags
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Create .trellis/ with a small example, and generate",
		Long: `Create .trellis/ with a config, the default workflow and a small example, and
generate. It is safe to repeat: no source file is replaced. In a project that
exists, --platforms adds clients to those in the config.`,
		Example: `  trellis-gen init
  trellis-gen init demo --platforms all
  trellis-gen init --platforms claude,cursor --no-workflow`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if isGlobal(cmd) {
				return initPersonal(cmd, flags, args)
			}
			dir := "."
			if len(args) == 1 {
				dir = args[0]
			} else if root, err := workdir.Project(); err == nil {
				dir = root
			}
			if err := flags.check(cmd, dir); err != nil {
				return err
			}
			if err := workdir.Enter(dir); err != nil {
				return err
			}
			root, err := os.Getwd()
			if err != nil {
				return err
			}
			return initProject(cmd, root, flags)
		},
	}
	cmd.Flags().StringSliceVar(&flags.platforms, "platforms", nil,
		"the clients to generate for, or all (default: those in use, else claude and codex)")
	cmd.Flags().StringVarP(&flags.user, "user", "u", "", "set up the journal of the developer `NAME`")
	cmd.Flags().BoolVar(&flags.noWorkflow, "no-workflow", false, "leave out the task workflow and the built-in pack")
	_ = cmd.RegisterFlagCompletionFunc("platforms", completePlatforms)
	return cmd
}

// check refuses bad flags before anything is created.
func (f *initFlags) check(cmd *cobra.Command, dir string) error {
	known := append(platforms.Open(workdir.Files(dir)).Names(), spec.AllPlatforms)
	var names []string
	for _, typed := range f.platforms {
		name := strings.ToLower(strings.TrimSpace(typed))
		if !slices.Contains(known, name) {
			return unknownPlatform("platform", typed, known)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	f.platforms = names
	if cmd.Flags().Changed("user") {
		return usageError(cmd, journal.CheckDeveloperName(f.user))
	}
	return nil
}

// initPersonal starts with no workflow and no examples, which would apply in every repository.
func initPersonal(cmd *cobra.Command, flags initFlags, args []string) error {
	if len(args) > 0 || cmd.Flags().Changed("user") {
		return usageError(cmd, errors.New("a folder and --user are for a project, so they do not go with -g"))
	}
	root := workdir.ProjectOrRepository()
	if err := flags.check(cmd, root); err != nil {
		return err
	}
	flags.noWorkflow = true
	return initProject(cmd, root, flags)
}

func initProject(cmd *cobra.Command, root string, flags initFlags) error {
	origins := migrate.Detect(root)
	options := scaffold.InitOptions{Platforms: flags.platforms, Workflow: !flags.noWorkflow}
	options.Examples = len(origins) == 0 && !isGlobal(cmd)
	if len(options.Platforms) == 0 {
		options.Platforms = scaffold.Detect(workdir.Files(root))
	}
	created, err := scaffold.Init(root, options)
	if err != nil {
		return err
	}
	if created {
		fmt.Fprintf(cmd.OutOrStdout(), "Created %s for %s.\n", trellisdir.Name, strings.Join(options.Platforms, ", "))
	} else if err := enablePlatforms(cmd, root, flags.platforms); err != nil {
		return err
	}
	if flags.user != "" {
		if err := journal.SetUp(root, flags.user); err != nil {
			return err
		}
	}
	err = generate(cmd, root, generators.Options{}, generateFlags{})
	if created && len(origins) > 0 {
		offer := "trellis-gen import"
		if slices.Contains(origins, "rulesync") {
			offer += " --from rulesync"
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Found files of %s. Run `%s` to move them into the source; --dry-run previews it.\n",
			strings.Join(origins, ", "), offer)
	} else if created && err == nil {
		printNextSteps(cmd, options)
	}
	return err
}

func printNextSteps(cmd *cobra.Command, options scaffold.InitOptions) {
	out := cmd.OutOrStdout()
	if isGlobal(cmd) {
		printLine(out, "\nWrite what every repository should know in %s/instructions.md, or start an item with "+
			"`trellis-gen new -g`.\nThen run `trellis-gen generate -g`.", trellisdir.Name)
		return
	}
	printLine(out, "\n%s/ is the source, and the clients' files are generated from it. Commit both.", trellisdir.Name)
	printLine(out, "Next:")
	printLine(out, "  1. Describe your project in %s/instructions.md, and change or delete the examples beside it.", trellisdir.Name)
	printLine(out, "  2. Run `trellis-gen generate` after each change.")
	printLine(out, "  3. Run `trellis-gen doctor` to see what each client still needs from you.")
	if options.Workflow {
		printLine(out, "Agents will follow the task workflow in %s; to do without, delete that file.", trellisdir.Workflow)
	}
}

func enablePlatforms(cmd *cobra.Command, root string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	added, err := scaffold.EnablePlatforms(root, names)
	if err == nil && len(added) > 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "Added %s to the platforms in %s.\n", strings.Join(added, ", "), trellisdir.Config)
	}
	return err
}
