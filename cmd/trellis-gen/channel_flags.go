package main

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/supervisor"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

func scopeFlag(cmd *cobra.Command, usage string) *channel.Scope {
	scope := new(channel.Scope)
	choiceFlag(cmd, scope, "scope", usage, channel.ProjectScope, channel.GlobalScope)
	return scope
}

func durationFlag(cmd *cobra.Command, name, usage string, set func(time.Duration)) {
	cmd.Flags().Func(name, usage, func(typed string) error {
		duration, err := channel.ParseDuration(typed)
		set(duration)
		return err
	})
}

// withinLimit limits a command's time, unless the limit is zero.
func withinLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, limit)
}

func filterFlags(cmd *cobra.Command, filter *channel.Filter) {
	cmd.Flags().Func("kind", "only these `KINDS` of event, between commas", func(list string) error {
		for _, word := range text.SplitList(list) {
			kind, err := pickChoice("kind", word, eventlog.Kinds())
			if err != nil {
				return err
			}
			filter.Kinds = append(filter.Kinds, kind)
		}
		return nil
	})
	csvFlag(cmd, &filter.From, "from", "only events by or about these `NAMES`, between commas")
	cmd.Flags().StringVar(&filter.To, "to", "",
		"only events for this `NAME` or for everyone; \"exclusive\" for those with any recipient")
	cmd.Flags().StringVar(&filter.Thread, "thread", "", "only posts to the thread that has or had this `KEY`")
	cmd.Flags().StringVar(&filter.Action, "action", "", "only posts with this `ACTION`")
	completeFlag(cmd, "kind", func([]string) []string { return choiceNames(eventlog.Kinds()) })
	completeFlag(cmd, "from", runningWorkerNames)
}

// A messageBody is the text of a message: an argument, a file or standard input.
type messageBody struct {
	inline, file string
	stdin        bool
}

func bodyFlags(cmd *cobra.Command, fileFlag string) *messageBody {
	body := new(messageBody)
	cmd.Flags().StringVar(&body.file, fileFlag, "", "read the text from `FILE`")
	cmd.Flags().BoolVar(&body.stdin, "stdin", false, "read the text from standard input")
	return body
}

// read returns the text, which is empty only if no source was named.
func (b *messageBody) read(cmd *cobra.Command, args []string) (string, error) {
	var source io.Reader
	switch inline := b.inline + strings.Join(args, ""); {
	case strings.TrimSpace(inline) != "":
		source = strings.NewReader(inline)
	case b.file != "":
		file, err := os.Open(b.file)
		if err != nil {
			return "", err
		}
		defer file.Close()
		source = file
	case b.stdin:
		source = cmd.InOrStdin()
	default:
		return "", nil
	}
	return channel.ReadText(source)
}

func (b *messageBody) require(cmd *cobra.Command, args []string) (string, error) {
	body, err := b.read(cmd, args)
	if err == nil && body == "" {
		err = usageError(cmd, errors.New("there is no message: give its text, a file or --stdin"))
	}
	return body, err
}

// completeChannels offers channels first, and then what the command takes.
func completeChannels(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	store, err := channel.OpenStore(".", func(string) {})
	switch {
	case err == nil && len(args) == 0:
		for _, c := range append(store.Channels(channel.ProjectScope), store.Channels(channel.GlobalScope)...) {
			names = append(names, c.Name())
		}
	case err == nil && len(args) == 1 && (cmd.Name() == "diff" || cmd.Name() == "merge"):
		if c, err := store.Find(args[0], ""); err == nil {
			for _, worker := range c.WorkersInWorktrees() {
				names = append(names, worker.Name)
			}
		}
	case len(args) == 1 && cmd.Name() == "post":
		names = channel.PostActions()
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func runningWorkerNames(args []string) (names []string) {
	store, err := channel.OpenStore(".", func(string) {})
	if err != nil || len(args) == 0 {
		return nil
	}
	if c, err := store.Find(args[0], ""); err == nil {
		for _, worker := range c.RunningWorkers() {
			names = append(names, worker.Name)
		}
	}
	return names
}

func workerAgentNames([]string) (names []string) {
	if root, err := workdir.Project(); err == nil {
		for _, file := range spec.ItemFiles(workdir.Files(root), spec.KindAgent) {
			names = append(names, file.Name)
		}
	}
	return names
}

func workerProviderNames([]string) []string {
	if root, err := workdir.Project(); err == nil {
		return supervisor.ProviderNames(platforms.Open(os.DirFS(root)))
	}
	return supervisor.ProviderNames(platforms.Open(nil))
}
