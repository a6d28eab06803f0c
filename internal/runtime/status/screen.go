package status

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/view"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A Screen is the room for a report. A size of 0 sets no limit.
type Screen struct {
	Columns, Rows int
	Colour        bool
}

const (
	shownConversations = 10
	shownFiles         = 20
	gap                = "  "
	// narrowest is how far a column is cut before the table runs off the screen.
	narrowest = 7
)

// Lines lays out the report.
func (r *Report) Lines(screen Screen) []string {
	var lines []string
	for _, table := range [][][]string{r.workerTable(), r.conversationTable(), r.changeTable(), r.refusalTable(), r.problemTable()} {
		if len(table) > 1 {
			lines = append(append(lines, screen.layOut(table)...), "")
		}
	}
	if len(lines) == 0 {
		return []string{screen.clip("No conversation or worker is at work in this project.")}
	}
	lines = lines[:len(lines)-1]
	if screen.Rows > 0 && len(lines) > screen.Rows {
		more := "… " + text.Count(len(lines)-screen.Rows+1, "more line")
		return append(lines[:screen.Rows-1], screen.clip(more))
	}
	return lines
}

func (r *Report) workerTable() [][]string {
	table := [][]string{{"WORKER", "CLIENT", "STATE", "QUEUE", "USED", "TASK", "NOW"}}
	for _, w := range r.Workers {
		now := cmp.Or(w.StopReason, w.Question)
		if w.Tool != nil {
			now = describe(*w.Tool)
		}
		queue := ""
		if w.Queue > 0 {
			queue = strconv.Itoa(w.Queue)
		}
		table = append(table, []string{w.address(), w.Provider, w.State, queue, w.used(), w.Task, now})
	}
	return table
}

func (r *Report) conversationTable() [][]string {
	table := [][]string{{"CONVERSATION", "SEEN", "STATUS", "TASK", "WORKTREE"}}
	for _, c := range r.Conversations[:min(len(r.Conversations), shownConversations)] {
		seen, where := c.LastSeen.Local().Format("15:04"), c.Checkout
		if time.Since(c.LastSeen) > 12*time.Hour {
			seen = c.LastSeen.Local().Format("Jan 2")
		}
		if rel, inside := fsx.Within(r.Root, where); inside {
			where = strings.TrimSuffix(rel, ".")
		}
		t := cmp.Or(c.Task, &Task{Name: "(none)"})
		table = append(table, []string{c.shortKey(), seen, t.Status, cmp.Or(t.Title, t.Name), where})
	}
	if more := len(r.Conversations) - shownConversations; more > 0 {
		table = append(table, []string{fmt.Sprintf("and %d earlier", more), "", "", "", ""})
	}
	return table
}

func (r *Report) changeTable() [][]string {
	table := [][]string{{"CHANGED BY", "FILES", "NAMES"}}
	for _, w := range r.Workers {
		if len(w.Changed) == 0 {
			continue
		}
		names := strings.Join(w.Changed[:min(len(w.Changed), shownFiles)], " ")
		if len(w.Changed) > shownFiles {
			names += " …"
		}
		table = append(table, []string{w.address(), strconv.Itoa(len(w.Changed)), names})
	}
	return table
}

func (r *Report) refusalTable() [][]string {
	table := [][]string{{"REFUSED TO", "CALLS", "LATEST", "WHY"}}
	for _, w := range r.Workers {
		if len(w.Refused) > 0 {
			latest := w.Refused[len(w.Refused)-1]
			table = append(table, []string{w.address(), strconv.Itoa(w.RefusedCount), describe(latest), latest.Advice})
		}
	}
	return table
}

func (r *Report) problemTable() [][]string {
	table := [][]string{{"PROBLEMS"}}
	for _, problem := range r.Problems {
		table = append(table, []string{problem})
	}
	return table
}

func (w Worker) address() string { return w.Channel + "/" + w.Name }

func describe(call eventlog.Call) string {
	return call.Tool + " " + cmp.Or(strings.Join(call.Edits, " "), call.Subject())
}

// used is the cost if the client gives one, and else the tokens.
func (w Worker) used() string {
	switch {
	case w.CostUSD >= 0.005:
		return fmt.Sprintf("$%.2f", w.CostUSD)
	case w.Tokens >= 1_000_000:
		return fmt.Sprintf("%.1fM tok", float64(w.Tokens)/1_000_000)
	case w.Tokens >= 1000:
		return fmt.Sprintf("%dk tok", w.Tokens/1000)
	case w.Tokens > 0:
		return fmt.Sprintf("%d tok", w.Tokens)
	}
	return ""
}

// layOut lines up a table whose first row is its heading. It leaves out empty columns, and cuts the
// widest until the table fits.
func (s Screen) layOut(table [][]string) []string {
	widths := make([]int, len(table[0]))
	for _, row := range table[1:] {
		for i, cell := range row {
			if row[i] = text.Printable(text.OneLine(cell)); row[i] != "" {
				widths[i] = max(widths[i], view.Width(row[i]), len(table[0][i]))
			}
		}
	}
	total := -len(gap)
	for i := range widths {
		if s.Columns > 0 {
			widths[i] = min(widths[i], s.Columns)
		}
		if widths[i] > 0 {
			total += widths[i] + len(gap)
		}
	}
	for ; s.Columns > 0 && total > s.Columns && slices.Max(widths) > narrowest; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	lines := make([]string, len(table))
	for n, row := range table {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] > 0 {
				cell = view.Clip(cell, widths[i])
				line.WriteString(cell + strings.Repeat(" ", widths[i]-view.Width(cell)) + gap)
			}
		}
		lines[n] = s.paint(s.clip(strings.TrimRight(line.String(), " ")), n == 0, row)
	}
	return lines
}

func (s Screen) clip(line string) string {
	if s.Columns == 0 {
		return line
	}
	return view.Clip(line, s.Columns)
}

// paint makes a heading bold, a worker that waits for a reply yellow, and one that does not run dim.
func (s Screen) paint(line string, heading bool, row []string) string {
	var style string
	switch {
	case !s.Colour:
		return line
	case heading:
		style = "1"
	case slices.Contains(row, channel.Asking):
		style = "33"
	case slices.Contains(row, channel.Stopped) || slices.Contains(row, channel.Asleep):
		style = "2"
	default:
		return line
	}
	return "\x1b[" + style + "m" + line + "\x1b[0m"
}
