package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/runtime/mem"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/workdir"
)

// memOptions are the flags that the mem commands share.
type memOptions struct {
	platform, since, until, cwd string
	global, json                bool
	limit                       uint
}

// A memReport is a result, and the way to show it to a person.
type memReport struct {
	value any
	print func(out io.Writer)
}

type memQuery func(store *mem.Store, filter mem.Filter, args []string) (memReport, error)

func newMemCommand() *cobra.Command {
	options := &memOptions{}
	list := newMemListCommand(options)
	cmd := &cobra.Command{
		Use:   "mem",
		Short: "Recall earlier conversations from the clients' own logs",
		Example: `  trellis-gen mem search retry backoff
  trellis-gen mem context 4f2a --grep backoff`,
		Args: noSuchCommand,
		RunE: list.RunE,
	}
	flags := cmd.PersistentFlags()
	flags.StringVar(&options.platform, "platform", "all", "read the logs of these `CLIENTS` only, separated by commas")
	flags.StringVar(&options.since, "since", "", "keep conversations active on or after `YYYY-MM-DD`")
	flags.StringVar(&options.until, "until", "", "keep conversations begun on or before `YYYY-MM-DD`")
	flags.StringVar(&options.cwd, "cwd", "", "keep conversations begun in `DIR` or below (default: this project's worktrees)")
	flags.BoolVar(&options.global, "global", false, "keep the conversations of every folder")
	flags.UintVar(&options.limit, "limit", 50, "show at most `N` results; 0 shows all")
	flags.BoolVar(&options.json, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("cwd", "global")
	cmd.AddCommand(list, newMemSearchCommand(options), newMemContextCommand(options),
		newMemExtractCommand(options), newMemProjectsCommand(options))
	return cmd
}

func newMemListCommand(options *memOptions) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List this project's conversations, latest first",
		Example: "  trellis-gen mem list --since 2026-03-01 --platform codex",
		Args:    cobra.NoArgs,
		RunE: options.run(func(store *mem.Store, filter mem.Filter, _ []string) (memReport, error) {
			sessions := store.List(filter, int(options.limit))
			return memReport{sessions, func(out io.Writer) { printMemSessions(out, sessions, filter) }}, nil
		}),
	}
}

func newMemSearchCommand(options *memOptions) *cobra.Command {
	var withChildren bool
	cmd := &cobra.Command{
		Use:     "search WORD...",
		Short:   "Find the conversations in which one turn holds every word",
		Example: "  trellis-gen mem search retry backoff --global",
		Args:    cobra.MinimumNArgs(1),
		RunE: options.run(func(store *mem.Store, filter mem.Filter, words []string) (memReport, error) {
			query := mem.ParseQuery(strings.Join(words, " "))
			if query.Empty() {
				return memReport{}, exit.Errorf(exit.Usage, "give a word to search for")
			}
			matches := store.Search(filter, query, withChildren, int(options.limit))
			return memReport{matches, func(out io.Writer) { printMemMatches(out, matches, filter) }}, nil
		}),
	}
	cmd.Flags().BoolVar(&withChildren, "include-children", false, "count sub-agents' turns as their parent's")
	return cmd
}

func newMemContextCommand(options *memOptions) *cobra.Command {
	var request mem.ContextRequest
	var turns, around, maxChars uint32
	cmd := &cobra.Command{
		Use:     "context ID",
		Short:   "Show the matching turns of a conversation with their neighbours",
		Example: "  trellis-gen mem context 4f2a --grep backoff --around 2",
		Args:    cobra.ExactArgs(1),
		RunE: options.run(func(store *mem.Store, _ mem.Filter, args []string) (memReport, error) {
			session, err := store.Find(args[0])
			if err != nil {
				return memReport{}, err
			}
			request.Turns, request.Around, request.MaxChars = int(turns), int(around), int(maxChars)
			context := store.Context(session, request)
			return memReport{context, func(out io.Writer) { printMemContext(out, context) }}, nil
		}),
	}
	cmd.Flags().StringVar(&request.Grep, "grep", "", "show turns that hold all these `WORDS` (default: the first turns)")
	cmd.Flags().Uint32Var(&turns, "turns", 3, "show `N` matching turns; 0 shows all")
	cmd.Flags().Uint32Var(&around, "around", 1, "show `N` turns on either side of each")
	cmd.Flags().Uint32Var(&maxChars, "max-chars", 6000, "cut the text to `N` characters in all; 0 cuts nothing")
	cmd.Flags().BoolVar(&request.WithChildren, "include-children", false, "add the turns of sub-agents")
	return cmd
}

func newMemExtractCommand(options *memOptions) *cobra.Command {
	var grep, phase string
	cmd := &cobra.Command{
		Use:     "extract ID",
		Short:   "Print the dialogue of a conversation, without tool traffic",
		Example: "  trellis-gen mem extract 4f2a --phase brainstorm",
		Args:    cobra.ExactArgs(1),
		RunE: options.run(func(store *mem.Store, _ mem.Filter, args []string) (memReport, error) {
			chosen, err := pickChoice("phase", strings.ToLower(phase), []mem.Phase{mem.Brainstorm, mem.Implement, mem.AllPhases})
			if err != nil {
				return memReport{}, err
			}
			session, err := store.Find(args[0])
			if err != nil {
				return memReport{}, err
			}
			extract := store.Extract(session, chosen, mem.ParseQuery(grep))
			return memReport{extract, func(out io.Writer) { printMemExtract(out, extract) }}, nil
		}),
	}
	cmd.Flags().StringVar(&grep, "grep", "", "keep turns that hold all these `WORDS`")
	cmd.Flags().StringVar(&phase, "phase", string(mem.AllPhases),
		"keep one `PHASE`: brainstorm (from task create to task start), implement (the rest) or all")
	return cmd
}

func newMemProjectsCommand(options *memOptions) *cobra.Command {
	return &cobra.Command{
		Use:     "projects",
		Short:   "List the folders in which conversations began",
		Example: "  trellis-gen mem projects --limit 10",
		Args:    cobra.NoArgs,
		RunE: options.run(func(store *mem.Store, filter mem.Filter, _ []string) (memReport, error) {
			if options.cwd == "" {
				filter.Dirs = nil
			}
			projects := store.Projects(filter, int(options.limit))
			return memReport{projects, func(out io.Writer) { printMemProjects(out, projects) }}, nil
		}),
	}
}

// run turns a query into a command's RunE: it opens the logs, runs the query and prints the
// result.
func (o *memOptions) run(query memQuery) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		root := workdir.ProjectOrRepository()
		filter, err := o.filter(root)
		if err != nil {
			return err
		}
		store, err := mem.Open(text.SplitList(strings.ToLower(o.platform)), root)
		if err != nil {
			return err
		}
		report, err := query(store, filter, args)
		for _, warning := range store.Warnings() {
			fmt.Fprintln(cmd.ErrOrStderr(), "warning:", text.Printable(warning))
		}
		if err != nil {
			return err
		}
		out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
		switch extract, isExtract := report.value.(*mem.Extract); {
		case !o.json:
			report.print(printableWriter{out})
		case isExtract:
			printMemExtractJSON(out, extract)
		default:
			err = printJSON(out, report.value)
		}
		return cmp.Or(err, out.Flush())
	}
}

func (o *memOptions) filter(root string) (filter mem.Filter, err error) {
	if o.cwd != "" {
		filter.Dirs = []string{o.cwd}
	} else if !o.global {
		filter.Dirs = mem.ProjectDirs(root)
	}
	if filter.Since, err = startOfDay("since", o.since, 0); err != nil {
		return filter, err
	}
	filter.Until, err = startOfDay("until", o.until, 1)
	return filter, err
}

// startOfDay returns the local midnight so many days after a date that was given.
func startOfDay(flag, date string, daysLater int) (time.Time, error) {
	if date == "" {
		return time.Time{}, nil
	}
	day, err := time.ParseInLocation(time.DateOnly, date, time.Local)
	if err != nil {
		return day, exit.Errorf(exit.Usage, "--%s takes a date as YYYY-MM-DD, not %q", flag, date)
	}
	return day.AddDate(0, 0, daysLater), nil
}
