package channel

import (
	"path/filepath"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// The changes to a context.
const (
	ContextAdd    = "add"
	ContextDelete = "delete"
)

// ContextEntries makes entries of files' paths and of texts.
func ContextEntries(files, texts []string) []eventlog.ContextEntry {
	var entries []eventlog.ContextEntry
	for _, path := range files {
		entries = append(entries, eventlog.ContextEntry{Type: "file", Path: path})
	}
	for _, text := range texts {
		entries = append(entries, eventlog.ContextEntry{Type: "raw", Text: text})
	}
	return entries
}

func checkContext(entries []eventlog.ContextEntry) error {
	for _, entry := range entries {
		switch {
		case entry.Type == "file" && !filepath.IsAbs(entry.Path):
			return exit.Errorf(exit.Usage, "context file %q needs an absolute path, since it is read from other folders",
				entry.Path)
		case entry.Type == "raw" && entry.Text == "":
			return exit.Errorf(exit.Usage, "a context text is empty")
		}
	}
	return nil
}

// changeContext treats a context as a set in the order of insertion.
func changeContext(context []eventlog.ContextEntry, action string, entries []eventlog.ContextEntry) []eventlog.ContextEntry {
	for _, entry := range entries {
		switch at := slices.Index(context, entry); {
		case action == ContextAdd && at < 0:
			context = append(context, entry)
		case action == ContextDelete && at >= 0:
			context = slices.Delete(context, at, at+1)
		}
	}
	return context
}

// ChangeContext adds to or deletes from the context of a thread, or without
// one of the channel.
func (c Channel) ChangeContext(by, action, thread string, entries []eventlog.ContextEntry) (eventlog.Record, error) {
	if err := checkContext(entries); err != nil {
		return eventlog.Record{}, err
	}
	change := eventlog.Event{Kind: eventlog.Context, By: by, Target: "channel", Action: action, Context: entries}
	if thread == "" {
		return c.write(change, nil)
	}
	change.Target, change.Thread = "thread", thread
	return c.write(change, func(log *eventlog.Reader) error {
		_, err := c.findThread(log, thread)
		return err
	})
}

// Context returns the context of a thread, or without one of the channel.
func (c Channel) Context(thread string) ([]eventlog.ContextEntry, error) {
	log, err := c.Open()
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if thread == "" {
		return c.summarize(log).Context, log.Err()
	}
	t, err := c.findThread(log, thread)
	if err != nil {
		return nil, err
	}
	return t.Context, nil
}
