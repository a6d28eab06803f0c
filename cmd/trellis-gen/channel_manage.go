package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/view"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

func newChannelCreateCommand() *cobra.Command {
	var creation eventlog.Event
	var force bool
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Create a chat or a forum", Args: cobra.ExactArgs(1),
		Example: `  trellis-gen channel create review --task .trellis/tasks/06-01-login
  trellis-gen channel create feedback --type forum --scope global`,
	}
	flags := cmd.Flags()
	scope, context := scopeFlag(cmd, "the `SCOPE` to create it in, by default the first"), contextFlags(cmd, "context-")
	choiceFlag(cmd, &creation.Type, "type", "the channel's `TYPE`, by default the first", channel.Chat, channel.Forum)
	flags.StringVar(&creation.By, "by", channel.MainAgent, "your `NAME`")
	flags.StringVar(&creation.Task, "task", "", "the task `FOLDER` that the channel serves")
	flags.StringVar(&creation.Project, "project", "", "a project `NAME` to record")
	flags.StringVar(&creation.Description, "description", "", "`TEXT` that says what the channel is for")
	flags.StringVar(&creation.Cwd, "cwd", "", "create it for the project that `DIR` lies in")
	csvFlag(cmd, &creation.Labels, "labels", "`LABELS`, between commas")
	flags.BoolVar(&creation.Ephemeral, "ephemeral", false, "hide it from list, and mark it for prune --ephemeral")
	flags.BoolVar(&force, "force", false, "first remove a channel of this name, and stop its workers")
	inStore(cmd, &creation.Cwd, func(store *channel.Store, args []string) error {
		if creation.Cwd != "" {
			store.IgnoreEnvironment()
		}
		creation.Scope, creation.Context = string(*scope), context()
		c, err := store.Create(args[0], creation, force)
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "Created channel '%s' (%s) at %s\n", c.Name(), c.Creation().Type, c.Dir)
		}
		return err
	})
	return cmd
}

// contextFlags adds the flags PREFIXfile and PREFIXraw, and returns a reader of them.
func contextFlags(cmd *cobra.Command, prefix string) func() []eventlog.ContextEntry {
	files := cmd.Flags().StringArray(prefix+"file", nil, "a context file's absolute `PATH` (repeatable)")
	texts := cmd.Flags().StringArray(prefix+"raw", nil, "a context `TEXT` (repeatable)")
	// Trellis also spells them --linked-context-file and --linked-context-raw.
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.Replace(name, "linked-context-", "context-", 1))
	})
	return func() []eventlog.ContextEntry { return channel.ContextEntries(*files, *texts) }
}

// reachFlags adds --scope and --all-projects, and returns a reader of them.
func reachFlags(cmd *cobra.Command) func() channel.Scope {
	scope := scopeFlag(cmd, "the `SCOPE` to cover, by default the first")
	everywhere := cmd.Flags().Bool("all-projects", false, "cover every project's channels and the global ones")
	return func() channel.Scope {
		if *everywhere && *scope != channel.GlobalScope {
			return channel.EveryScope
		}
		return *scope
	}
}

func newChannelListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List channels, the latest activity first", Args: cobra.NoArgs,
		Example: "  trellis-gen channel list --all --all-projects",
	}
	reach := reachFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	all := cmd.Flags().Bool("all", false, "show ephemeral channels too")
	task := cmd.Flags().String("project", "", "only channels whose task holds this `TEXT`")
	inStore(cmd, new(string), func(store *channel.Store, _ []string) error {
		otherTask := func(info channel.Info) bool { return !strings.Contains(info.Task, *task) }
		infos := slices.DeleteFunc(store.List(reach()), otherTask)
		found := len(infos)
		infos = slices.DeleteFunc(infos, func(info channel.Info) bool { return info.Ephemeral && !*all })
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), infos)
		}
		view.List(cmd.OutOrStdout(), infos, found-len(infos))
		return nil
	})
	return cmd
}

func newChannelRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "rm NAME", Short: "Stop a channel's workers and delete it", Args: cobra.ExactArgs(1),
		Example: "  trellis-gen channel rm review", ValidArgsFunction: completeChannels,
	}
	scope := scopeFlag(cmd, "look only in this `SCOPE`")
	anywhere := cmd.Flags().Bool("all-projects", false, "remove it even if it is another project's")
	inStore(cmd, new(string), func(store *channel.Store, args []string) error {
		c, err := store.Find(args[0], *scope)
		if err != nil {
			return err
		}
		if store.Foreign(c) && !*anywhere {
			return fmt.Errorf("channel %q belongs to %s; run this there, or add --all-projects", c.Name(), channel.Owner(c))
		}
		if err = c.Remove(); err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "Removed channel '%s'\n", text.Printable(c.Name()))
		}
		return err
	})
	return cmd
}

func newChannelPruneCommand() *cobra.Command {
	var selector channel.Selector
	cmd := &cobra.Command{
		Use: "prune", Short: "Preview or delete channels that have no running worker", Args: cobra.NoArgs,
		Example: `  trellis-gen channel prune --ephemeral
  trellis-gen channel prune --idle 7d --keep feedback --yes`,
	}
	flags, reach := cmd.Flags(), reachFlags(cmd)
	flags.BoolVar(&selector.All, "all", false, "select every channel")
	flags.BoolVar(&selector.Empty, "empty", false, "select channels in which nothing has happened")
	flags.BoolVar(&selector.Ephemeral, "ephemeral", false, "select ephemeral channels")
	durationFlag(cmd, "idle", "select channels that have been quiet for this `DURATION`",
		func(idle time.Duration) { selector.Idle = &idle })
	csvFlag(cmd, &selector.Keep, "keep", "spare these `NAMES`, between commas")
	yes := flags.Bool("yes", false, "delete, rather than preview")
	dryRun := flags.Bool("dry-run", false, "preview, even with --yes")
	cmd.MarkFlagsMutuallyExclusive("all", "empty", "ephemeral", "idle")
	inStore(cmd, new(string), func(store *channel.Store, _ []string) error {
		if !slices.ContainsFunc([]string{"all", "empty", "ephemeral", "idle"}, flags.Changed) {
			channelWarner(cmd)("select channels with --all, --empty, --ephemeral or --idle")
		}
		out, remove := cmd.OutOrStdout(), *yes && !*dryRun
		show := func(info channel.Info, reason string) { view.Pruned(out, info, reason) }
		count, err := store.Prune(reach(), selector, remove, show)
		switch {
		case count == 0:
			fmt.Fprintln(out, "(nothing to prune)")
		case remove:
			fmt.Fprintf(out, "\nRemoved %d channel(s)\n", count)
		default:
			fmt.Fprintf(out, "\n(dry-run) would remove %d channel(s)\n", count)
		}
		return err
	})
	return cmd
}

func newChannelTitleCommand() *cobra.Command {
	var by, title string
	cmd := &cobra.Command{
		Use: "title", Short: "Set or clear the title that lists show for a channel",
		Example: `  trellis-gen channel title set feedback --title "1.0 feedback"`,
	}
	set := &cobra.Command{Use: "set NAME", Short: "Set a channel's title", Example: cmd.Example}
	unset := &cobra.Command{
		Use: "clear NAME", Short: "Clear a channel's title", Example: "  trellis-gen channel title clear feedback",
	}
	requiredFlag(set, &title, "title", "the title's `TEXT`")
	for _, sub := range []*cobra.Command{set, unset} {
		sub.Args = cobra.ExactArgs(1)
		sub.Flags().StringVar(&by, "as", channel.MainAgent, "your `NAME`")
		onChannel(sub, func(c channel.Channel, _ []string) error {
			if sub == set && strings.TrimSpace(title) == "" {
				return usageError(sub, errors.New("the title is empty; `title clear` removes one"))
			}
			return printEvent(sub)(c.SetTitle(by, title))
		})
		cmd.AddCommand(sub)
	}
	return cmd
}
