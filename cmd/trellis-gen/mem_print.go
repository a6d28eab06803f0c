package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/runtime/mem"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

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
	fmt.Fprintf(out, "%d of %s\n", len(extract.Turns), text.Count(extract.Total, "turn"))
	if extract.Phase != mem.AllPhases && len(extract.Windows) == 0 {
		fmt.Fprintln(out, "No task was created in this conversation, so it has no brainstorm phase.")
	}
	for _, group := range extract.Groups {
		if group.Label != "" {
			fmt.Fprintf(out, "\n# %s\n", group.Label)
		}
		for _, turn := range group.Turns {
			printMemTurn(out, turn, "")
		}
	}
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
