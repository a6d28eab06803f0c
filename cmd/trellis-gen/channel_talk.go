package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/supervisor"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/view"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"golang.org/x/term"
)

func newChannelSendCommand() *cobra.Command {
	var message channel.Message
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "send NAME [TEXT]", Short: "Send a message, and with --wait print the answer", Args: cobra.RangeArgs(1, 2),
		Example: `  trellis-gen channel send review --as main --to reviewer --wait "What is missing?"
  trellis-gen channel send review --as main --to reviewer --text-file brief.md`,
	}
	body := bodyFlags(cmd, "text-file")
	requiredFlag(cmd, &message.By, "as", "your `NAME`")
	csvFlag(cmd, &message.To, "to", "the recipients' `NAMES`, between commas; without it, everyone")
	completeFlag(cmd, "to", runningWorkerNames)
	choiceFlag(cmd, &message.Mode, "delivery-mode", "the `MODE` that checks the recipients, by default the first",
		channel.AppendOnly, channel.RequireKnownWorker, channel.RequireRunningWorker)
	wait := cmd.Flags().Bool("wait", false,
		"wait for each recipient, a running worker, and print its answer in place of the event")
	durationFlag(cmd, "timeout", "with --wait, exit 124 after this `DURATION`", func(limit time.Duration) { timeout = limit })
	onChannel(cmd, func(c channel.Channel, args []string) (err error) {
		emptyList := message.To != nil && len(message.To) == 0
		cannotAnswer := len(message.To) == 0 || slices.Contains(message.To, message.By)
		if emptyList || *wait && cannotAnswer {
			return usageError(cmd, errors.New("--to must name somebody else"))
		}
		if cmd.Flags().Changed("timeout") && !*wait {
			return usageError(cmd, errors.New("--timeout needs --wait"))
		}
		if message.Text, err = body.require(cmd, args); err != nil {
			return err
		}
		if _, isWorker := c.Self(); isWorker && body.file != "" { // it would read the file past the worker's limits
			return usageError(cmd, errors.New("a worker gives its text as an argument, or with --stdin"))
		}
		ctx, cancel := withinLimit(cmd.Context(), timeout)
		defer cancel()
		return sendMessage(ctx, cmd, c, message, *wait)
	})
	return cmd
}

func sendMessage(ctx context.Context, cmd *cobra.Command, c channel.Channel, message channel.Message, wait bool) error {
	sent, err := supervisor.Deliver(ctx, c, message, wait, generators.Outdated, channelWarner(cmd))
	switch {
	case sent != nil && !wait:
		return cmp.Or(printEvent(cmd)(*sent, nil), err)
	case err != nil:
		return err
	case sent.Event().Question:
		printLine(cmd.OutOrStdout(), "Your question is sent. End your turn now: the reply will be your next message.")
		return nil
	}
	return printAnswers(ctx, cmd, c, sent)
}

// printAnswers prints each recipient's answer to a message, under its name if
// there are several.
func printAnswers(ctx context.Context, cmd *cobra.Command, c channel.Channel, sent *eventlog.Record) error {
	var failures []error
	recipients := sent.Event().To
	for _, name := range recipients {
		answer, err := c.Worker(name).Answer(ctx, sent, channelWarner(cmd))
		if err != nil {
			failures = append(failures, err)
			continue
		}
		if len(recipients) > 1 {
			answer = fmt.Sprintf("## %s\n\n%s\n", name, answer)
		}
		printAnswer(cmd.OutOrStdout(), answer)
	}
	return errors.Join(failures...)
}

// printAnswer escapes control characters on a terminal, and gives a script the exact text.
func printAnswer(out io.Writer, answer string) {
	if isTerminal(out) {
		answer = text.Printable(answer)
	}
	fmt.Fprintln(out, answer)
}

func newChannelWaitCommand() *cobra.Command {
	var wait channel.Wait
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "wait NAME", Short: "Wait for an event and print it", Args: cobra.ExactArgs(1),
		Long: `Wait for an event and print it.

The wait begins at your latest message, so an answer that has already come
counts and an older turn does not. It exits 1 if the workers that it waits for
stop, and 124 on timeout.`,
		Example: `  trellis-gen channel wait review --as main --from reviewer --kind turn_finished --timeout 15m
  trellis-gen channel wait review --as main --from a,b --kind turn_finished --all`,
	}
	flags := cmd.Flags()
	filterFlags(cmd, &wait.Filter)
	requiredFlag(cmd, &wait.As, "as", "your `NAME`, whose own events are passed over; the default of --to")
	flags.BoolVar(&wait.All, "all", false, "wait for each of --from, printing every match")
	flags.BoolVar(&wait.IncludeProgress, "include-progress", false, "wake on progress too")
	since := flags.Int64("since", 0, "begin after the event numbered `SEQ`")
	durationFlag(cmd, "timeout", "give up after this `DURATION`", func(limit time.Duration) { timeout = limit })
	onChannel(cmd, func(c channel.Channel, _ []string) error {
		if wait.All && len(wait.From) == 0 {
			return usageError(cmd, errors.New("--all needs --from"))
		}
		if flags.Changed("since") {
			wait.Since = since
		}
		wait.To, wait.Note = cmp.Or(wait.To, wait.As), channelWarner(cmd)
		ctx, cancel := withinLimit(cmd.Context(), timeout)
		defer cancel()
		return c.Wait(ctx, wait, func(record *eventlog.Record) { fmt.Fprintf(cmd.OutOrStdout(), "%s\n", record.Line) })
	})
	return cmd
}

func newChannelMessagesCommand() *cobra.Command {
	var query channel.Query
	cmd := &cobra.Command{
		Use: "messages NAME", Short: "Read a channel's events, or follow them as they come", Args: cobra.ExactArgs(1),
		Example: `  trellis-gen channel messages review --follow
  trellis-gen channel messages review --from reviewer --kind message --last 1 --raw`,
	}
	flags := cmd.Flags()
	filterFlags(cmd, &query.Filter)
	raw := flags.Bool("raw", false, "print the events as stored, a JSON object a line")
	details := flags.Bool("details", false, "lay them out as a conversation, as on a terminal and with --follow")
	flags.BoolVar(&query.Follow, "follow", false, "go on to new events until interrupted")
	flags.BoolVar(&query.NoProgress, "no-progress", false, "leave out progress")
	flags.IntVar(&query.Last, "last", 0, "only the latest `N` that match")
	flags.Int64Var(&query.Since, "since", 0, "only events numbered above `SEQ`")
	onChannel(cmd, func(c channel.Channel, _ []string) error {
		eventFlags := []string{"raw", "details", "follow", "kind", "from", "to", "thread", "action"}
		narrowed := slices.ContainsFunc(eventFlags, flags.Changed)
		if !narrowed && c.IsForum() {
			channelWarner(cmd)("this is a forum, shown as its board; --thread KEY or --details shows events")
			return printBoard(cmd, c, "", false)
		}
		out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
		show := func(record *eventlog.Record) { view.Plain(out, record.Event()) }
		if *raw {
			show = func(record *eventlog.Record) { fmt.Fprintf(out, "%s\n", record.Line) }
		} else if *details || query.Follow || isTerminal(cmd.OutOrStdout()) {
			conversation := view.Conversation{Out: out, Colour: useColour(cmd.OutOrStdout())}
			conversation.Columns, _, _ = term.GetSize(int(os.Stdout.Fd())) // a pipe has none
			show = conversation.Show
		}
		query.CaughtUp = out.Flush
		return cmp.Or(c.Read(cmd.Context(), query, show), out.Flush())
	})
	return cmd
}
