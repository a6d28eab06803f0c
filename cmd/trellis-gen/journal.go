package main

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/runtime/journal"
	"github.com/trellis-gen/trellis-gen/internal/runtime/lifecycle"
)

func newJournalCommand() *cobra.Command {
	var record lifecycle.SessionRecord
	var fromStdin bool
	cmd := &cobra.Command{
		Use:   "journal --title TITLE",
		Short: "Record a working session in the developer's journal",
		Example: `  trellis-gen journal --title "Login timeout" --commit 1a2b3c4 --summary "Raised the pool size."
  trellis-gen journal --title "Design notes" --stdin < notes.md`,
		Args: cobra.NoArgs,
		RunE: withTasks(func(r taskRun, _ []string) error {
			if fromStdin {
				record.Piped = os.Stdin
			}
			return r.RecordSession(record, func(added journal.Added) {
				r.say("Session %d added to %s", added.Session, added.File)
			})
		}),
	}
	flags, entry := cmd.Flags(), &record.Entry
	flags.StringVar(&entry.Title, "title", "", "the session's `TITLE`")
	flags.StringVar(&entry.Summary, "summary", "", "`TEXT` on what was done and why")
	flags.StringArrayVar(&record.Commits, "commit", nil, "the session's commits, as `HASH,HASH`")
	flags.StringArrayVar(&entry.Changes, "change", nil, "`TEXT` on one change; repeatable")
	flags.StringArrayVar(&entry.Tests, "test", nil, "`TEXT` on one test and its result; repeatable")
	flags.StringArrayVar(&entry.NextSteps, "next-step", nil, "`TEXT` on one thing left to do; repeatable")
	flags.StringVar(&record.ContentFile, "content-file", "", "add the Markdown in `FILE` to the changes")
	flags.BoolVar(&fromStdin, "stdin", false, "add the Markdown on standard input to the changes")
	flags.StringVar(&entry.Package, "package", "", "the monorepo `PACKAGE` (default: the current task's)")
	flags.StringVar(&entry.Branch, "branch", "", "the `BRANCH` (default: the current task's, else the one checked out)")
	flags.BoolVar(&record.NoCommit, "no-commit", false, "do not commit, whatever session_auto_commit says")
	acceptFlagPrefixes(cmd)
	return cmd
}
