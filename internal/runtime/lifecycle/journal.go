package lifecycle

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/runtime/journal"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/runtimeconfig"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A SessionRecord is what a user says about a working session.
type SessionRecord struct {
	Entry journal.Entry
	// Commits holds hashes, separated by commas or spaces. "-" stands for none.
	Commits []string
	// ContentFile and Piped, if set, hold Markdown to add to the entry.
	ContentFile string
	Piped       io.Reader
	NoCommit    bool
}

// RecordSession adds an entry to the developer's journal, calls recorded, and commits.
func (p Project) RecordSession(record SessionRecord, recorded func(journal.Added)) error {
	if strings.TrimSpace(record.Entry.Title) == "" {
		return exit.Errorf(exit.Usage, "an entry needs a --title")
	}
	config, err := p.Config()
	if err != nil {
		return err
	}
	developer, err := p.Developer()
	if err != nil {
		return err
	}
	current := p.Current(p.Session)
	entry, err := p.completeEntry(record, config, current.Task)
	if err != nil {
		return err
	}
	added, err := journal.Open(p.Root, developer).Add(entry, config.MaxJournalLines)
	if added.Session == 0 {
		return err
	}
	recorded(added)
	if err != nil {
		return fmt.Errorf("the entry is recorded, but the index is not; the next entry rebuilds it: %w", err)
	}
	if current.Task != nil && !current.Borrowed && current.Task.Root == p.Root {
		added.Paths = append(added.Paths, current.Path)
	}
	if config.AutoCommit && !record.NoCommit {
		// Failing now would make a caller record the session twice.
		if err := p.commit(p.Root, config.CommitMessage, added.Paths); err != nil {
			p.note("warning: not committed: %v", err)
		}
	}
	return nil
}

// completeEntry adds what comes from files, git and the current task, which may be nil.
func (p Project) completeEntry(record SessionRecord, config runtimeconfig.Tasks, current *task.Task) (journal.Entry, error) {
	entry := record.Entry
	var err error
	if entry.Package, err = task.ChoosePackage(config, entry.Package, current); err != nil {
		return entry, err
	}
	if entry.Branch == "" && current != nil && git.HasBranch(p.Root, current.Branch) {
		entry.Branch = current.Branch
	}
	entry.Branch = cmp.Or(entry.Branch, git.Branch(p.Root))
	for _, hash := range strings.Fields(strings.Join(text.SplitList(strings.Join(record.Commits, ",")), " ")) {
		if hash != "-" {
			entry.Commits = append(entry.Commits, journal.Commit{Hash: hash, Subject: git.Subject(p.Root, hash)})
		}
	}
	if record.ContentFile != "" {
		if entry.Details, err = readContentFile(record.ContentFile); err != nil {
			return entry, err
		}
	}
	if record.Piped != nil {
		piped, err := readDetails("standard input", record.Piped)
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
