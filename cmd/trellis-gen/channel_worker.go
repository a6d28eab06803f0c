package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/provider"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/supervisor"
)

// workerFlags adds the flags that spawn and run share.
func workerFlags(cmd *cobra.Command, request *supervisor.Request) {
	request.Outdated = generators.Outdated
	flags := cmd.Flags()
	flags.StringVar(&request.Provider, "provider", "", "the `PLATFORM` whose client does the work; by default the agent's")
	flags.StringVar(&request.Agent, "agent", "", "the project's `AGENT` whose role, model and tool limits the worker takes")
	flags.StringVar(&request.Name, "as", "", "the worker's `NAME`; by default the agent's, else the provider's")
	flags.StringVar(&request.Dir, "cwd", "", "the `DIR` that the worker runs in")
	flags.StringVar(&request.Model, "model", "", "the `MODEL`, as the provider names it")
	flags.StringVar(&request.Task, "task", "", "the `TASK` whose documents and steps the worker gets; by default the channel's")
	flags.StringArrayVar(&request.Files, "file", nil, "give the worker this `FILE`, or the files of a glob (repeatable)")
	flags.StringArrayVar(&request.Manifests, "jsonl", nil, "give the worker the files that a `MANIFEST` lists (repeatable)")
	flags.BoolVar(&request.Strict, "strict", false, "fail if any context file is left out")
	choiceFlag(cmd, &request.Sandbox, "sandbox", "the worker's `SANDBOX`, by default the first",
		provider.WorkspaceWrite, provider.ReadOnly, provider.FullAccess)
	completeFlag(cmd, "provider", workerProviderNames)
	completeFlag(cmd, "agent", workerAgentNames)
}

// untilSignal returns a context that a signal cancels, so that a command can stop the worker
// that it began.
func untilSignal(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

func newChannelSpawnCommand() *cobra.Command {
	request := supervisor.Request{WarnBefore: 5 * time.Minute}
	cmd := &cobra.Command{
		Use: "spawn NAME", Short: "Start a worker, and return once it is ready", Args: cobra.ExactArgs(1),
		Example: `  trellis-gen channel spawn review --provider codex --as reviewer --sandbox read-only --file design.md
  trellis-gen channel spawn build --agent trellis-implement --provider claude --task coupons --worktree`,
	}
	flags := cmd.Flags()
	workerFlags(cmd, &request)
	flags.BoolVar(&request.Worktree, "worktree", false, "give the worker its own git branch and folder, for diff and merge")
	flags.StringVar(&request.By, "by", "", "your `NAME`; by default $"+channel.EnvAs+", else main")
	flags.StringVar(&request.Resume, "resume", "", "continue the conversation with this `ID`, from the worker's .session-id file")
	choiceFlag(cmd, &request.InboxPolicy, "inbox-policy", "the `POLICY` on broadcasts, by default the first",
		channel.ExplicitOnly, channel.BroadcastAndExplicit)
	durationFlag(cmd, "timeout", "stop the worker after this `DURATION` in all", func(d time.Duration) { request.Timeout = d })
	durationFlag(cmd, "warn-before", "warn this `DURATION` before the timeout; 0 for never (default 5m)",
		func(d time.Duration) { request.WarnBefore = d })
	durationFlag(cmd, "idle-timeout", "stop it until its next message after this `DURATION` without work; 0 for never (default 5m)",
		func(d time.Duration) { request.IdleTimeout = &d })
	maxLive := flags.Int("max-live-workers", 0, "fail if `N` workers already run in the project; 0 for no limit (default 6)")
	onChannel(cmd, func(c channel.Channel, _ []string) error {
		if flags.Changed("max-live-workers") {
			request.MaxLive = maxLive
		}
		if flags.Changed("resume") && request.Resume == "" {
			return usageError(cmd, errors.New("--resume is empty, and would begin a new conversation"))
		}
		ctx, cancel := untilSignal(cmd)
		defer cancel()
		started, err := supervisor.Start(ctx, c, request, channelWarner(cmd))
		if err != nil {
			return err
		}
		return json.NewEncoder(cmd.OutOrStdout()).Encode(started)
	})
	return cmd
}

func newChannelRunCommand() *cobra.Command {
	request := supervisor.Request{By: channel.MainAgent, Timeout: 5 * time.Minute}
	cmd := &cobra.Command{
		Use: "run [NAME]", Short: "Ask one worker one question, and print its answer", Args: cobra.MaximumNArgs(1),
		Long: `Ask one worker one question, and print its answer.

The worker lives in an ephemeral channel, which is removed on success and kept
for inspection on failure.`,
		Example: `  trellis-gen channel run --provider codex --file design.md --message "Name the top three risks."`,
	}
	workerFlags(cmd, &request)
	body := bodyFlags(cmd, "message-file")
	cmd.Flags().StringVar(&body.inline, "message", "", "the question's `TEXT`")
	durationFlag(cmd, "timeout", "give up after this `DURATION`; 0 for never (default 5m)",
		func(d time.Duration) { request.Timeout = d })
	inStore(cmd, new(string), func(store *channel.Store, args []string) error {
		question, err := body.require(cmd, nil)
		if err != nil {
			return err
		}
		ctx, cancel := untilSignal(cmd)
		defer cancel()
		return supervisor.RunOnce(ctx, store, strings.Join(args, ""), request, question, func(answer string) {
			printAnswer(cmd.OutOrStdout(), answer)
		})
	})
	return cmd
}

func newChannelInterruptCommand() *cobra.Command {
	var by, worker string
	cmd := &cobra.Command{
		Use: "interrupt NAME [TEXT]", Args: cobra.RangeArgs(1, 2),
		Short:   "Make a worker drop its turn for new instructions, keeping its conversation",
		Example: `  trellis-gen channel interrupt build --as main --to implementer "Reproduce the failing test first."`,
	}
	body := bodyFlags(cmd, "text-file")
	requiredFlag(cmd, &by, "as", "your `NAME`")
	requiredFlag(cmd, &worker, "to", "the `WORKER`")
	completeFlag(cmd, "to", runningWorkerNames)
	onChannel(cmd, func(c channel.Channel, args []string) error {
		instructions, err := body.require(cmd, args)
		if err != nil {
			return err
		}
		if by == worker {
			return usageError(cmd, errors.New("--as is your own name, and --to the worker's"))
		}
		return printEvent(cmd)(c.Worker(worker).Interrupt(by, instructions))
	})
	return cmd
}

func newChannelKillCommand() *cobra.Command {
	var worker string
	cmd := &cobra.Command{
		Use: "kill NAME", Short: "Stop a worker and every process that it started", Args: cobra.ExactArgs(1),
		Example: "  trellis-gen channel kill review --as reviewer",
	}
	requiredFlag(cmd, &worker, "as", "the `WORKER` to stop")
	completeFlag(cmd, "as", runningWorkerNames)
	force := cmd.Flags().Bool("force", false, "kill at once, without letting the client end by itself")
	onChannel(cmd, func(c channel.Channel, _ []string) error { return c.Worker(worker).Kill(*force) })
	return cmd
}

// newWorkerProcessCommand runs one of the processes that spawn starts.
func newWorkerProcessCommand(name string, run func(io.Reader, io.Writer) error) *cobra.Command {
	return &cobra.Command{
		Use: name, Hidden: true, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return run(os.Stdin, os.Stdout) },
	}
}
