package main

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/explain"
)

func newExplainCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain [NAME|PATH]",
		Short: "Show where each item goes, and what is changed or lost",
		Long: `Show, for each item and platform, where it goes and what is changed or lost, and
the bytes that each client sends with every request. Given an item, a platform
or a source file, show only that. Given a generated file, name its source.`,
		Example: `  trellis-gen explain
  trellis-gen explain reviewer
  trellis-gen explain .codex/agents/reviewer.toml`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeItems,
		RunE: func(cmd *cobra.Command, args []string) error {
			project, err := openProject()
			if err != nil {
				return err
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
	return cmd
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
	if project, err := openProject(); err == nil {
		for _, item := range project.Source.Items() {
			names = append(names, item.Name+"\t"+string(item.Kind))
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}
