package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/runtime/scoped"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/runtime/workflow"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/trust"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// hookHandlers run in this order, up to the first that refuses. If a client limits the size of
// the context, the earlier ones' text is kept first.
func hookHandlers() []hook.Handler {
	return slices.Concat(
		[]hook.Handler{hook.Permissions(), hook.AgentLimits(trust.RunsProjectsAgent), hook.LocalEntry(), trust.KeepStricter()},
		guard.Handlers(),
		[]hook.Handler{task.ForkHandler, session.Handler, workflow.Handler, hook.Imports(), scoped.Handler()},
	)
}

func newHookCommand() *cobra.Command {
	var entry callback.Hook
	cmd := &cobra.Command{
		Use:   "hook PLATFORM EVENT [-- COMMAND]",
		Short: "Answer a client's hook; generated entries call this",
		Long: `Read a client's payload on stdin and answer in that client's form.

EVENT is SessionStart, UserPromptSubmit, PreToolUse, PostToolUse, SubagentStart
or Stop. Alone, it runs the built-in handlers: permission rules, agents' limits,
guardrails, workflow context and scoped text. With a COMMAND it runs that
instead, from the project root, with Claude Code's payload.`,
		Example: `  echo '{"tool_name":"Bash","tool_input":{"command":"git push"}}' | trellis-gen runtime hook codex PreToolUse
  trellis-gen runtime hook gemini PostToolUse -- 'make fmt' < payload.json`,
		Args: func(cmd *cobra.Command, args []string) error {
			args = callback.WithoutShellTail(args)
			if dash := cmd.ArgsLenAtDash(); dash < 0 && len(args) != 2 || dash >= 0 && (dash != 2 || len(args) == 2) {
				return errors.New("give a platform and an event, and any command after --")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return runHook(cmd, callback.WithoutShellTail(args), entry)
		},
	}
	cmd.Flags().BoolVar(&entry.Combined, callback.CombinedFlag, false,
		"run the built-in handlers, then each argument after -- as a command, and give one answer")
	cmd.Flags().BoolVar(&entry.User, callback.UserFlag, false,
		"answer for an entry in the client's home folder, with the personal policy")
	cmd.Flags().BoolVar(&entry.Below, callback.BelowFlag, false,
		"only send the root's instructions, if a file in the sub-folder where the client started hides them")
	cmd.Flags().StringArrayVar(&entry.Names, callback.RunFlag, nil,
		"run the project's hook that has this `name`, for a shell that cannot quote its command")
	cmd.Flags().String(callback.NoteFlag, "", "ignored: text for a client that shows the command line when it fails")
	return cmd
}

func runHook(cmd *cobra.Command, args []string, entry callback.Hook) error {
	event, err := pickChoice("event", args[1], spec.Events())
	if err != nil {
		return err
	}
	call := hook.Call{
		Platform: strings.ToLower(args[0]), Event: event, Stdin: cmd.InOrStdin(), Commands: args[2:], Names: entry.Names,
		User: entry.User, Trusts: trust.Trusts,
	}
	call.Dir, _ = os.Getwd() // the folder may be gone; the payload names one too
	switch {
	case entry.Below:
		call.Handlers = []hook.Handler{hook.HiddenInstructions(trust.FollowsImports)}
	case entry.Combined || len(call.Commands)+len(entry.Names) == 0:
		call.Handlers = hookHandlers()
	case len(call.Commands) > 1:
		call.Commands = []string{text.ShellWords(call.Commands...)}
	}
	out, err := hook.Run(call)
	if errors.Is(err, hook.ErrUnknownPlatform) {
		return exit.UnknownName("platform", args[0], platforms.Open(nil).Names())
	} else if err != nil {
		return err
	}
	fmt.Fprint(cmd.OutOrStdout(), out.Stdout)
	fmt.Fprint(cmd.ErrOrStderr(), out.Stderr)
	if out.Exit != 0 {
		return exit.Silently(out.Exit)
	}
	return nil
}
