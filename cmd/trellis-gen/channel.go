package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/supervisor"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

func newChannelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "channel",
		Short: "Start worker agents and talk with them through a durable log",
		Example: `  trellis-gen channel run --provider codex --message "Name the top three risks."

  trellis-gen channel create review
  trellis-gen channel spawn review --provider claude --as reviewer --file design.md
  trellis-gen channel send review --as main --to reviewer --wait "What is missing?"`,
	}
	cmd.AddCommand(
		newChannelCreateCommand(), newChannelListCommand(), newChannelRemoveCommand(), newChannelPruneCommand(),
		newChannelRunCommand(), newChannelSpawnCommand(), newChannelInterruptCommand(), newChannelKillCommand(),
		newChannelDiffCommand(), newChannelMergeCommand(),
		newChannelSendCommand(), newChannelWaitCommand(), newChannelMessagesCommand(),
		newChannelPostCommand(), newChannelForumCommand(), newChannelThreadCommand(), newChannelContextCommand(),
		newChannelTitleCommand(),
		newWorkerProcessCommand(supervisor.KeeperCommand, supervisor.Keep),
		newWorkerProcessCommand(supervisor.SupervisorCommand, supervisor.Supervise),
	)
	return cmd
}

// inStore makes cmd run with the store as seen from the folder dir, and
// explains a refusal to write there.
func inStore(cmd *cobra.Command, dir *string, run func(store *channel.Store, args []string) error) {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		store, err := channel.OpenStore(*dir, channelWarner(cmd))
		if err != nil {
			return err
		}
		return supervisor.ExplainUnwritable(run(store, args), store.Root)
	}
}

// onChannel makes cmd run on the channel that its first argument names, with
// the other arguments.
func onChannel(cmd *cobra.Command, run func(c channel.Channel, args []string) error) {
	scope := scopeFlag(cmd, "look only in this `SCOPE`")
	cmd.ValidArgsFunction = completeChannels
	inStore(cmd, new(string), func(store *channel.Store, args []string) error {
		c, err := store.Find(args[0], *scope)
		if err != nil {
			return err
		}
		return run(c, args[1:])
	})
}

func channelWarner(cmd *cobra.Command) func(string) {
	return func(warning string) { fmt.Fprintln(cmd.ErrOrStderr(), "note:", text.Printable(warning)) }
}

// printEvent returns a function that prints the event which a command wrote, or passes on its
// error.
func printEvent(cmd *cobra.Command) func(eventlog.Record, error) error {
	return func(record eventlog.Record, err error) error {
		if err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", record.Line)
		}
		return err
	}
}
