package view

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// List writes the table of channels, and counts the ephemeral ones left out.
func List(out io.Writer, infos []channel.Info, hidden int) {
	const row = "%-24s  %-9s  %-7s  %-19s  %-9s  %-7s  %s"
	if len(infos) == 0 {
		fmt.Fprintln(out, "(no channels)")
	} else {
		fmt.Fprintf(out, row+"\n", "NAME", "WORKERS", "EVENTS", "LAST", "KIND", "TYPE", "TASK")
	}
	for _, info := range infos {
		name, workers := info.Name, "-"
		if info.Ephemeral {
			name += " *"
		}
		if info.WorkersTotal > 0 {
			workers = fmt.Sprintf("%d/%d", info.WorkersAlive, info.WorkersTotal)
		}
		task := text.Shorten(text.OneLine(cmp.Or(info.Task, info.Description, "-")), 60)
		fmt.Fprintln(out, line(fmt.Sprintf(row, name, workers, strconv.Itoa(info.Events), dateTime(info.LastEventTime),
			info.LastEventKind, info.Type, task)+prefixed("  in ", info.Owner)))
	}
	if hidden > 0 {
		fmt.Fprintf(out, "\n(%s hidden — use --all to show)\n", text.Count(hidden, "ephemeral channel"))
	}
}

// Pruned writes the line of a channel that is pruned.
func Pruned(out io.Writer, info channel.Info, reason string) {
	row := fmt.Sprintf("  %-24s  %s  (%s)", info.Name, dateTime(info.LastEventTime), reason)
	fmt.Fprintln(out, line(row+prefixed("  in ", info.Owner)))
}

// Board writes a line for each thread.
func Board(out io.Writer, threads []*channel.Thread) {
	if len(threads) == 0 {
		fmt.Fprintln(out, "(no threads)")
		return
	}
	fmt.Fprintln(out, "THREAD  STATUS  TITLE")
	for _, t := range threads {
		labels, assignees := pair("labels", strings.Join(t.Labels, ",")), pair("assignees", strings.Join(t.Assignees, ","))
		fmt.Fprintln(out, line(words(headline(t), labels, assignees)))
	}
}

func headline(t *channel.Thread) string { return words(t.Key, "["+t.Status+"]", t.Title) }

// Thread writes a thread's state and then its events.
func Thread(out io.Writer, t *channel.Thread, timeline []eventlog.Record) {
	fmt.Fprintln(out, line(headline(t)))
	for _, fact := range []string{labelled("description", t.Description), labelled("labels", strings.Join(t.Labels, ",")),
		labelled("assignees", strings.Join(t.Assignees, ",")), labelled("summary", t.Summary)} {
		indent(out, "", fact)
	}
	for i := range timeline {
		event := timeline[i].Event()
		action := event.Action
		if event.Kind == eventlog.Context {
			action = "context-" + action
		}
		first, rest, _ := strings.Cut(event.Text, "\n")
		fmt.Fprintln(out, " ", line(words(dateTime(event.Time), action, pair("by", event.By), first)))
		indent(out, "    ", rest)
	}
}

// Context writes a line for each entry.
func Context(out io.Writer, entries []eventlog.ContextEntry) {
	if len(entries) == 0 {
		fmt.Fprintln(out, "(no context)")
	}
	for _, entry := range entries {
		fmt.Fprintln(out, line(fmt.Sprintf("%-4s %s", entry.Type, entryText(entry))))
	}
}

func entryText(entry eventlog.ContextEntry) string {
	return cmp.Or(entry.Path, text.Shorten(text.OneLine(entry.Text), 200))
}
