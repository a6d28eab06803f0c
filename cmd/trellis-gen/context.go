package main

import (
	"io"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/runtime/journal"
	"github.com/trellis-gen/trellis-gen/internal/runtime/overview"
	"github.com/trellis-gen/trellis-gen/internal/runtime/workflow"
)

type contextOptions struct {
	mode, step, platform string
	asJSON               bool
}

var contextModes = []string{"default", "record", "packages", "phase"}

func newContextCommand() *cobra.Command {
	var options contextOptions
	cmd := &cobra.Command{
		Use:   "context",
		Short: "Print where the project stands, or a part of the workflow",
		Long: `Print where the project stands, or a part of the workflow. The modes:

  default   the developer, git, tasks, journal and packages
  record    what a journal entry needs: your tasks, git and the current task
  packages  the packages and their specs
  phase     the workflow's Phase Index, or with --step one step`,
		Example: `  trellis-gen context
  trellis-gen context --mode phase --step 2.1 --platform codex`,
		Args: noSuchCommand,
		RunE: withTasks(func(r taskRun, _ []string) error { return r.context(options) }),
	}
	cmd.Flags().StringVarP(&options.mode, "mode", "m", "default", "the `MODE`: default, record, packages or phase")
	cmd.Flags().StringVar(&options.step, "step", "", "print the workflow's step `ID`; implies --mode phase")
	cmd.Flags().StringVar(&options.platform, "platform", "",
		"keep only the workflow's text for `PLATFORM` (default: the conversation's)")
	cmd.Flags().BoolVarP(&options.asJSON, "json", "j", false, "print JSON")
	completeFlag(cmd, "mode", func([]string) []string { return contextModes })
	acceptFlagPrefixes(cmd)
	cmd.AddCommand(newContextSessionCommand(), newContextAgentCommand())
	return cmd
}

func (r taskRun) context(options contextOptions) error {
	if options.mode == "phase" || options.mode == "default" && options.step != "" {
		return r.phase(options)
	}
	config, err := r.Config()
	if err != nil {
		return err
	}
	project := overview.Project{
		Store: r.Store, Config: config, Developer: journal.Developer(r.Root), Current: r.Current(r.Session),
	}
	var report overview.Report
	switch options.mode {
	case "default":
		report = project.Summary()
	case "record":
		report = project.Record()
	case "packages":
		report = project.Packages()
	default:
		return exit.UnknownName("mode", options.mode, contextModes)
	}
	if options.asJSON {
		return printJSON(r.out, report)
	}
	_, err = io.WriteString(r.out, report.Text())
	return err
}

func (r taskRun) phase(options contextOptions) error {
	excerpt, err := workflow.Join(r.Root, r.Session).Lookup(options.step, options.platform)
	if err != nil {
		return err
	}
	for _, warning := range excerpt.Warnings {
		r.note("%s", warning)
	}
	if options.asJSON {
		return printJSON(r.out, excerpt)
	}
	r.say("%s", excerpt.Text)
	return nil
}

func newContextSessionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "session",
		Short:   "Print what a new conversation is told: its state and the workflow",
		Example: "  trellis-gen context session",
		Args:    cobra.NoArgs,
		RunE: withTasks(func(r taskRun, _ []string) error {
			opening, err := workflow.Join(r.Root, r.Session).Opening(0)
			if err == nil {
				r.say("%s", opening)
			}
			return err
		}),
	}
}

func newContextAgentCommand() *cobra.Command {
	var ref string
	cmd := &cobra.Command{
		Use:   "agent MANIFEST|AGENT",
		Short: "Print what a sub-agent is given: a manifest's files and the task's documents",
		Example: `  trellis-gen context agent implement
  trellis-gen context agent trellis-check --task fix-login`,
		Args: cobra.ExactArgs(1),
		RunE: withTasks(func(r taskRun, args []string) error {
			files, err := workflow.Join(r.Root, r.Session).AgentContext(args[0], ref)
			if err == nil {
				r.say("%s", files)
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&ref, "task", "", "read `TASK`, a folder or a slug, instead of this conversation's")
	_ = cmd.RegisterFlagCompletionFunc("task", completeTaskFlag) // the flag exists
	return cmd
}
