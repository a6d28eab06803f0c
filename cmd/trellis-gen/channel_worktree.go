package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/supervisor"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

func newChannelDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "diff NAME WORKER", Short: "Show the work in a worker's worktree, committed or not", Args: cobra.ExactArgs(2),
		Example: "  trellis-gen channel diff build api --stat",
	}
	stat := cmd.Flags().Bool("stat", false, "list the files and the size of each change")
	asJSON := cmd.Flags().Bool("json", false, "print the worktree and its changed files as JSON")
	cmd.MarkFlagsMutuallyExclusive("stat", "json")
	onChannel(cmd, func(c channel.Channel, args []string) error {
		out := cmd.OutOrStdout()
		place, err := c.Worker(args[0]).NeedWorkplace()
		switch {
		case err != nil:
			return err
		case *asJSON:
			files, err := place.Changed()
			if err != nil {
				return err
			}
			return printJSON(out, map[string]any{"worktree": place.Dir, "branch": place.Branch, "files": orEmpty(files)})
		case !isTerminal(out):
			return place.Diff(out, *stat)
		}
		var patch strings.Builder
		if err = place.Diff(&patch, *stat); patch.Len() > 0 {
			printLine(out, "%s", strings.TrimSuffix(patch.String(), "\n"))
		}
		return err
	})
	return cmd
}

func newChannelMergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "merge NAME WORKER", Short: "Bring a worker's work in from its worktree", Args: cobra.ExactArgs(2),
		Long: `Bring a worker's work in from its worktree.

The steps of its task must be done, and the guardrails must pass on the merged
result. On a conflict it exits 1, and both sides stay as they are.`,
		Example: `  trellis-gen channel merge build api -m "Add the coupon endpoint"`,
	}
	message := cmd.Flags().StringP("message", "m", "", "the commit `MESSAGE` for what the worker left uncommitted")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	onChannel(cmd, func(c channel.Channel, args []string) error {
		merged, err := supervisor.Merge(cmd.Context(), c.Worker(args[0]), *message, cmd.ErrOrStderr())
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd.OutOrStdout(), merged)
		case len(merged.Files) == 0:
			printLine(cmd.OutOrStdout(), "%s has no changes that %s lacks.", args[0], merged.Into)
		default:
			printLine(cmd.OutOrStdout(), "Merged %s from %s into %s, now at %.10s.",
				text.Count(len(merged.Files), "file"), args[0], merged.Into, merged.Commit)
		}
		return nil
	})
	return cmd
}
