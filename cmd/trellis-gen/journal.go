package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/runtime/journal"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/runtimeconfig"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

type journalOptions struct {
	entry               journal.Entry
	commits             []string
	contentFile         string
	fromStdin, noCommit bool
}

func newJournalCommand() *cobra.Command {
	var options journalOptions
	cmd := &cobra.Command{
		Use:   "journal --title TITLE",
		Short: "Record a working session in the developer's journal",
		Example: `  trellis-gen journal --title "Login timeout" --commit 1a2b3c4 --summary "Raised the pool size."
  trellis-gen journal --title "Design notes" --stdin < notes.md`,
		Args: cobra.NoArgs,
		RunE: withTasks(func(r taskRun, _ []string) error { return r.journal(options) }),
	}
	flags, entry := cmd.Flags(), &options.entry
	flags.StringVar(&entry.Title, "title", "", "the session's `TITLE`")
	flags.StringVar(&entry.Summary, "summary", "", "`TEXT` on what was done and why")
	flags.StringArrayVar(&options.commits, "commit", nil, "the session's commits, as `HASH,HASH`")
	flags.StringArrayVar(&entry.Changes, "change", nil, "`TEXT` on one change; repeatable")
	flags.StringArrayVar(&entry.Tests, "test", nil, "`TEXT` on one test and its result; repeatable")
	flags.StringArrayVar(&entry.NextSteps, "next-step", nil, "`TEXT` on one thing left to do; repeatable")
	flags.StringVar(&options.contentFile, "content-file", "", "add the Markdown in `FILE` to the changes")
	flags.BoolVar(&options.fromStdin, "stdin", false, "add the Markdown on standard input to the changes")
	flags.StringVar(&entry.Package, "package", "", "the monorepo `PACKAGE` (default: the current task's)")
	flags.StringVar(&entry.Branch, "branch", "", "the `BRANCH` (default: the current task's, else the one checked out)")
	flags.BoolVar(&options.noCommit, "no-commit", false, "do not commit, whatever session_auto_commit says")
	acceptFlagPrefixes(cmd)
	return cmd
}

func (r taskRun) journal(options journalOptions) error {
	if strings.TrimSpace(options.entry.Title) == "" {
		return exit.Errorf(exit.Usage, "an entry needs a --title")
	}
	config, err := r.config()
	if err != nil {
		return err
	}
	developer := journal.Developer(r.Root)
	if developer == "" {
		return r.noDeveloper()
	}
	current := r.Current(r.session)
	entry, err := r.completeEntry(options, config, current.Task)
	if err != nil {
		return err
	}
	added, err := journal.Open(r.Root, developer).Add(entry, config.MaxJournalLines)
	if added.Session == 0 {
		return err
	}
	r.say("Session %d added to %s", added.Session, added.File)
	if err != nil {
		return fmt.Errorf("the entry is recorded, but the index is not; the next entry rebuilds it: %w", err)
	}
	if current.Task != nil && !current.Borrowed {
		added.Paths = append(added.Paths, current.Path)
	}
	if config.AutoCommit && !options.noCommit {
		// Failing now would make a caller record the session twice.
		if err := r.commit(config.CommitMessage, added.Paths); err != nil {
			r.note("warning: not committed: %v", err)
		}
	}
	return nil
}

// completeEntry adds what the flags leave to files, git and the current task.
func (r taskRun) completeEntry(options journalOptions, config runtimeconfig.Tasks, current *task.Task) (entry journal.Entry, err error) {
	entry = options.entry
	if entry.Package, err = task.ChoosePackage(config, entry.Package, current); err != nil {
		return entry, err
	}
	if entry.Branch == "" && current != nil && git.HasBranch(r.Root, current.Branch) {
		entry.Branch = current.Branch
	}
	entry.Branch = cmp.Or(entry.Branch, git.Branch(r.Root))
	for _, hash := range strings.Fields(strings.Join(text.SplitList(strings.Join(options.commits, ",")), " ")) {
		if hash != "-" {
			entry.Commits = append(entry.Commits, journal.Commit{Hash: hash, Subject: git.Subject(r.Root, hash)})
		}
	}
	if options.contentFile != "" {
		if entry.Details, err = readContentFile(options.contentFile); err != nil {
			return entry, err
		}
	}
	if options.fromStdin {
		piped, err := readDetails("standard input", os.Stdin)
		entry.Details = strings.TrimRight(entry.Details, "\n") + "\n\n" + piped
		return entry, err
	}
	return entry, nil
}

func readContentFile(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readDetails(name, file)
}

func readDetails(name string, from io.Reader) (details string, err error) {
	data, err := io.ReadAll(io.LimitReader(from, trellisdir.MaxTextBytes+1))
	if len(data) > trellisdir.MaxTextBytes {
		err = errors.New("it is larger than the limit of 8 MiB")
	}
	if err == nil {
		details, err = text.Decode(data)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return details, nil
}
