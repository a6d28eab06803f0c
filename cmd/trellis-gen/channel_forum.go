package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/view"
)

func newChannelPostCommand() *cobra.Command {
	var post eventlog.Event
	cmd := &cobra.Command{
		Use: "post NAME ACTION", Short: "Open, discuss or update a thread of a forum", Args: cobra.ExactArgs(2),
		Long: `Open, discuss or update a thread of a forum.

ACTION is opened, comment, status, labels, assignees, summary or processed.`,
		Example: `  trellis-gen channel post feedback opened --as main --thread docs-gap --title "No user guide"
  trellis-gen channel post feedback status --as main --thread docs-gap --status closed`,
	}
	flags, body, context := cmd.Flags(), bodyFlags(cmd, "text-file"), contextFlags(cmd, "context-")
	requiredFlag(cmd, &post.By, "as", "your `NAME`")
	flags.StringVar(&post.Thread, "thread", "", "the thread's `KEY`; opened makes one up without it")
	flags.StringVar(&body.inline, "text", "", "the post's `TEXT`")
	flags.StringVar(&post.Title.Text, "title", "", "the thread's `TITLE`, with opened")
	flags.StringVar(&post.Description, "description", "", "`TEXT` that describes the thread, with opened")
	flags.StringVar(&post.Status, "status", "", "the new `STATUS`, any word")
	flags.StringVar(&post.Summary, "summary", "", "`TEXT` that sums the thread up")
	csvFlag(cmd, &post.Labels, "labels", "the new `LABELS`, between commas; empty to clear")
	csvFlag(cmd, &post.Assignees, "assignees", "the assignees' `NAMES`, between commas; empty to clear")
	onChannel(cmd, func(c channel.Channel, args []string) (err error) {
		if post.Action, err = pickChoice("action", args[0], channel.PostActions()); err != nil {
			return err
		}
		if post.Text, err = body.read(cmd, nil); err != nil {
			return err
		}
		post.Context = context()
		return printEvent(cmd)(c.Post(post, channelWarner(cmd)))
	})
	return cmd
}

func newChannelForumCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "forum NAME", Short: "List a forum's threads, the latest activity first", Args: cobra.ExactArgs(1),
		Example: "  trellis-gen channel forum feedback --status open",
	}
	status := cmd.Flags().String("status", "", "only threads with this `STATUS`")
	raw := cmd.Flags().Bool("raw", false, "print a JSON object a thread")
	onChannel(cmd, func(c channel.Channel, _ []string) error { return printBoard(cmd, c, *status, *raw) })
	return cmd
}

func printBoard(cmd *cobra.Command, c channel.Channel, status string, raw bool) error {
	threads, err := c.Threads()
	if err != nil {
		return err
	}
	threads = slices.DeleteFunc(threads, func(t *channel.Thread) bool { return status != "" && t.Status != status })
	if raw {
		return printJSONLines(cmd.OutOrStdout(), threads)
	}
	view.Board(cmd.OutOrStdout(), threads)
	return nil
}

func newChannelThreadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "thread NAME KEY", Short: "Show a thread's state and history", Args: cobra.ExactArgs(2),
		Example: "  trellis-gen channel thread feedback docs-gap",
	}
	raw := cmd.Flags().Bool("raw", false, "print its events as stored")
	onChannel(cmd, func(c channel.Channel, args []string) error {
		thread, timeline, err := c.Thread(args[0])
		if *raw && errors.Is(err, channel.ErrNoThread) {
			channelWarner(cmd)(err.Error()) // to a script, it is a thread without events
			return nil
		}
		if err != nil {
			return err
		}
		if !*raw {
			view.Thread(cmd.OutOrStdout(), thread, timeline)
			return nil
		}
		for _, record := range timeline {
			err = printEvent(cmd)(record, err)
		}
		return err
	})

	var by string
	rename := &cobra.Command{
		Use: "rename NAME OLD NEW", Short: "Give a thread a new key; the old one still reaches it", Args: cobra.ExactArgs(3),
		Example: "  trellis-gen channel thread rename feedback docs-gap user-guide --as main",
	}
	requiredFlag(rename, &by, "as", "your `NAME`")
	onChannel(rename, func(c channel.Channel, args []string) error {
		return printEvent(rename)(c.RenameThread(by, args[0], args[1]))
	})
	cmd.AddCommand(rename)
	return cmd
}

func newChannelContextCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "context", Short: "Keep files and notes with a channel, for its workers, or with a thread",
		Example: `  trellis-gen channel context add review --raw "We ship on Friday."`,
	}
	list := &cobra.Command{
		Use: "list NAME", Short: "List the context", Args: cobra.ExactArgs(1),
		Example: "  trellis-gen channel context list feedback --thread docs-gap",
	}
	thread := list.Flags().String("thread", "", "the context of the thread with this `KEY`")
	raw := list.Flags().Bool("raw", false, "print a JSON object an entry")
	onChannel(list, func(c channel.Channel, _ []string) error {
		entries, err := c.Context(*thread)
		if err != nil {
			return err
		}
		if *raw {
			return printJSONLines(list.OutOrStdout(), entries)
		}
		view.Context(list.OutOrStdout(), entries)
		return nil
	})
	cmd.AddCommand(newContextChangeCommand(channel.ContextAdd, "Add to the context"),
		newContextChangeCommand(channel.ContextDelete, "Delete from the context"), list)
	return cmd
}

func newContextChangeCommand(action, short string) *cobra.Command {
	cmd := &cobra.Command{
		Use: action + " NAME", Short: short, Args: cobra.ExactArgs(1),
		Example: "  trellis-gen channel context " + action + ` review --file "$PWD/design.md"`,
	}
	entries := contextFlags(cmd, "")
	by := cmd.Flags().String("as", channel.MainAgent, "your `NAME`")
	thread := cmd.Flags().String("thread", "", "the context of the thread with this `KEY`")
	cmd.MarkFlagsOneRequired("file", "raw")
	onChannel(cmd, func(c channel.Channel, _ []string) error {
		return printEvent(cmd)(c.ChangeContext(*by, action, *thread, entries()))
	})
	return cmd
}
