package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/runtime/mem"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A printableWriter escapes what would steer a terminal. Each write must be whole characters.
type printableWriter struct{ out io.Writer }

func (w printableWriter) Write(data []byte) (int, error) {
	_, err := io.WriteString(w.out, text.Printable(strings.ReplaceAll(string(data), "\r\n", "\n")))
	return len(data), err
}

func localMinute(at time.Time) string { return at.Local().Format("2006-01-02 15:04") }

// memSessionCells describes a conversation, with its folder where that varies.
func memSessionCells(session *mem.Session, withFolder bool) []string {
	cells := []string{localMinute(session.Updated), session.Platform, session.ID}
	if withFolder {
		cells = append(cells, session.Cwd)
	}
	return append(cells, session.Title)
}

func printNoConversation(out io.Writer, what string, filter mem.Filter) {
	if filter.Dirs == nil {
		fmt.Fprintf(out, "No conversation %s.\n", what)
	} else {
		fmt.Fprintf(out, "No conversation %s in %s; --global looks in every folder.\n", what, filter.Dirs[0])
	}
}

func printMemSessions(out io.Writer, sessions []*mem.Session, filter mem.Filter) {
	if len(sessions) == 0 {
		printNoConversation(out, "found", filter)
	}
	table := newTable(out)
	defer table.Flush()
	for _, session := range sessions {
		fmt.Fprintln(table, strings.Join(memSessionCells(session, filter.Dirs == nil), "\t"))
	}
}

func printMemMatches(out io.Writer, matches []*mem.Match, filter mem.Filter) {
	if len(matches) == 0 {
		printNoConversation(out, "matches", filter)
	}
	for i, match := range matches {
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintln(out, strings.Join(memSessionCells(match.Session, filter.Dirs == nil), "  "))
		fmt.Fprintf(out, "  %d of %s, score %.2f\n", match.Hits, text.Count(match.Turns, "turn"), match.Score)
		for _, excerpt := range match.Excerpts {
			fmt.Fprintf(out, "  %s: %s\n", excerpt.Role, excerpt.Snippet)
		}
	}
}

func printMemContext(out io.Writer, context *mem.Context) {
	fmt.Fprintln(out, strings.Join(memSessionCells(context.Session, true), "  "))
	if context.Query == "" {
		fmt.Fprintf(out, "%d of %s\n", len(context.Turns), text.Count(context.Total, "turn"))
	} else {
		fmt.Fprintf(out, "%q is in %d of %s\n", context.Query, context.Hits, text.Count(context.Total, "turn"))
	}
	for _, turn := range context.Turns {
		mark := ""
		if turn.Hit {
			mark = ", match"
		}
		printMemTurn(out, turn.Turn, mark)
	}
}

func printMemExtract(out io.Writer, extract *mem.Extract) {
	fmt.Fprintln(out, strings.Join(memSessionCells(extract.Session, true), "  "))
	fmt.Fprintf(out, "%d of %s\n", extract.Kept, text.Count(extract.Total, "turn"))
	if extract.Phase != mem.AllPhases && len(extract.Windows) == 0 {
		fmt.Fprintln(out, "No task was created in this conversation, so it has no brainstorm phase.")
	}
	open := -1
	for group, turn := range extract.Turns() {
		if label := extract.Groups[group].Label; group != open && label != "" {
			fmt.Fprintf(out, "\n# %s\n", label)
		}
		open = group
		printMemTurn(out, turn, "")
	}
}

// printMemExtractJSON prints as printJSON would, but a turn at a time. The turns stand twice:
// in their groups, and in one list.
func printMemExtractJSON(out io.Writer, extract *mem.Extract) {
	head, _ := text.MarshalJSON(extract, "  ") // text, numbers and times always encode
	fmt.Fprintf(out, "%s,\n", bytes.TrimSuffix(head, []byte("\n}")))
	printTurn := func(comma, indent string, turn mem.Turn) {
		fmt.Fprintf(out, "%s\n%[2]s{\n%[2]s  \"idx\": %d,\n%[2]s  \"role\": \"%[4]s\",\n%[2]s  \"text\": %[5]s\n%[2]s}",
			comma, indent, turn.Index, turn.Role, text.JSON(turn.Text))
	}
	const groupEnd = "\n      ]\n    }"

	fmt.Fprint(out, `  "groups": [`)
	open, end := -1, "]"
	for group, turn := range extract.Turns() {
		comma := ","
		if group != open {
			if open >= 0 {
				fmt.Fprint(out, groupEnd+",")
			}
			fmt.Fprint(out, "\n    {")
			if label := extract.Groups[group].Label; label != "" {
				fmt.Fprintf(out, "\n      \"label\": %s,", text.JSON(label))
			}
			fmt.Fprint(out, "\n      \"turns\": [")
			open, comma, end = group, "", groupEnd+"\n  ]"
		}
		printTurn(comma, "        ", turn)
	}

	fmt.Fprint(out, end+",\n  \"turns\": [")
	comma, end := "", "]"
	for _, turn := range extract.Turns() {
		printTurn(comma, "    ", turn)
		comma, end = ",", "\n  ]"
	}
	fmt.Fprint(out, end+"\n}\n")
}

func printMemTurn(out io.Writer, turn mem.Turn, mark string) {
	fmt.Fprintf(out, "\n## %s (turn %d%s)\n%s\n", turn.Role, turn.Index, mark, turn.Text)
}

func printMemProjects(out io.Writer, projects []*mem.Project) {
	if len(projects) == 0 {
		printNoConversation(out, "found", mem.Filter{})
	}
	table := newTable(out)
	defer table.Flush()
	for _, project := range projects {
		var counts []string
		for _, name := range slices.Sorted(maps.Keys(project.ByPlatform)) {
			counts = append(counts, fmt.Sprintf("%s %d", name, project.ByPlatform[name]))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", localMinute(project.LastActive), project.Cwd, strings.Join(counts, ", "))
	}
}
