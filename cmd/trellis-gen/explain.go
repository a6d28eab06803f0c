package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/explain"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

func newExplainCommand() *cobra.Command {
	var asJSON bool
	var platform string
	cmd := &cobra.Command{
		Use:   "explain [NAME|PATH]",
		Short: "Show where each item goes, and what is changed or lost",
		Long: `Show, for each item and platform, where it goes and what is changed or lost, and
the bytes that each client sends with every request. Given an item, a platform,
a folder or a source file, show only that. Given a generated file, name its source.

With --platform, list what that client's model is sent at the start, the largest
first, and then what it loads on demand.`,
		Example: `  trellis-gen explain
  trellis-gen explain reviewer
  trellis-gen explain .codex/agents/reviewer.toml
  trellis-gen explain --platform codex`,
		Args: func(cmd *cobra.Command, args []string) error {
			if platform != "" && len(args) > 0 {
				return errors.New("give either --platform or a name")
			}
			return cobra.MaximumNArgs(1)(cmd, args)
		},
		ValidArgsFunction: completeItems,
		RunE: func(cmd *cobra.Command, args []string) error {
			project, err := openProject()
			if err != nil {
				return err
			}
			if platform != "" {
				return explainPlatform(cmd.OutOrStdout(), project, platform, asJSON)
			}
			report := explain.Project(project)
			if len(args) == 1 {
				if report, err = report.About(project, args[0]); err != nil {
					return err
				}
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), report)
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			printExplanation(out, report, project)
			return out.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	cmd.Flags().StringVar(&platform, "platform", "", "list what the client `NAME` is sent, in bytes and rough tokens")
	_ = cmd.RegisterFlagCompletionFunc("platform", completePlatforms)
	return cmd
}

func explainPlatform(stdout io.Writer, project *generators.Project, name string, asJSON bool) error {
	context, err := explain.Platform(project, name)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(stdout, context)
	}
	out := bufio.NewWriter(stdout)
	list := func(loads []explain.Load) {
		if len(loads) > 0 {
			printLine(out, "%8s %7s", "bytes", "tokens")
		}
		for _, load := range loads {
			if load.Path != "" {
				load.What += " (" + load.Path + ")"
			}
			printLine(out, "%8d %7d  %s", load.Bytes, load.Tokens, load.What)
		}
	}
	printLine(out, "At the start, %s is sent %d bytes, about %d tokens.", context.Platform, context.Bytes, context.Tokens)
	if list(context.Start); len(context.OnDemand) > 0 {
		printLine(out, "\nOn demand:")
		list(context.OnDemand)
	}
	return out.Flush()
}

func printExplanation(out io.Writer, e explain.Report, project *generators.Project) {
	if e.Path != "" {
		printLine(out, "%s is generated from %s\n", e.Path, strings.Join(e.Sources, ", "))
	}
	for _, account := range e.Items {
		printLine(out, "%s %s (%s)", account.Kind, account.Name, account.Source)
		if len(account.Platforms) == 0 {
			printLine(out, "  goes to no enabled platform")
		}
		for _, delivery := range account.Platforms {
			row := fmt.Sprintf("  %-12s %s", delivery.Platform, strings.Join(delivery.Paths, ", "))
			printLine(out, "%s", strings.TrimRight(row, " "))
			for _, remark := range delivery.Remarks {
				if remark.Accepted {
					remark.Detail += " (accepted)"
				} else if remark.Fix != "" {
					remark.Detail += "; " + remark.Fix
				}
				printLine(out, "    %s: %s", remark.Class, remark.Detail)
			}
		}
		printLine(out, "")
	}
	if len(e.AlwaysOn) > 0 {
		printLine(out, "%-16s %12s %13s", "Always-on bytes", "instructions", "descriptions")
	}
	for _, p := range project.Platforms {
		if budget := e.AlwaysOn[p.Name]; budget != nil {
			printLine(out, "  %-14s %12d %13d", p.Name, budget.Text, budget.Descriptions)
		}
	}
}

func completeItems(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	if root, err := workdir.Project(); err == nil {
		for _, file := range spec.ItemFiles(workdir.Files(root)) {
			names = append(names, file.Name+"\t"+string(file.Kind))
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}
