package journal

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/text"
)

const sessionHeading = "## Session "

// An Entry is what one working session did.
type Entry struct {
	Title, Package, Branch string
	Summary                string
	// Details is free Markdown. It follows Changes under Main Changes.
	Details                   string
	Changes, Tests, NextSteps []string
	Commits                   []Commit
}

// A Commit is a hash, with its subject if git knows it.
type Commit struct{ Hash, Subject string }

// render lays the entry out as session number, with the gap before it.
func (e Entry) render(number int, date string) string {
	var out strings.Builder
	title := text.OneLine(e.Title)
	fmt.Fprintf(&out, "\n\n%s%d: %s\n\n**Date**: %s\n**Task**: %s\n", sessionHeading, number, title, date, title)
	if e.Package != "" {
		fmt.Fprintf(&out, "**Package**: %s\n", text.OneLine(e.Package))
	}
	if e.Branch != "" {
		fmt.Fprintf(&out, "**Branch**: `%s`\n", text.OneLine(e.Branch))
	}
	section := func(heading, body string) {
		if body = strings.Trim(body, "\n"); strings.TrimSpace(body) != "" {
			fmt.Fprintf(&out, "\n### %s\n\n%s\n", heading, body)
		}
	}
	section("Summary", cmp.Or(asText(e.Summary), "(no summary)"))
	section("Main Changes", bullets(e.Changes)+"\n"+asText(e.Details))
	section(commitsHeading, commitTable(e.Commits))
	section("Testing", bullets(e.Tests))
	section("Status", "[OK] **Completed**")
	section(nextStepsHeading, bullets(e.NextSteps))
	return out.String()
}

const (
	commitsHeading   = "Git Commits"
	nextStepsHeading = "Next Steps"
)

// asText escapes the lines that would be read back as the journal's structure.
func asText(markdown string) string {
	escape := strings.NewReplacer("\n"+sessionHeading, "\n\\"+sessionHeading, "\n### "+commitsHeading, "\n\\### "+commitsHeading)
	return strings.Trim(escape.Replace("\n"+strings.ReplaceAll(markdown, "\r\n", "\n")), "\n")
}

func bullets(items []string) string {
	var out strings.Builder
	for _, item := range items {
		fmt.Fprintf(&out, "- %s\n", strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  "))
	}
	return out.String()
}

func commitTable(commits []Commit) string {
	if len(commits) == 0 {
		return "(no commits)"
	}
	lines := []string{"| Hash | Message |", "|------|---------|"}
	for _, commit := range commits {
		hash, subject := cell(text.OneLine(commit.Hash)), cell(cmp.Or(commit.Subject, "(see git log)"))
		lines = append(lines, fmt.Sprintf("| `%s` | %s |", hash, subject))
	}
	return strings.Join(lines, "\n")
}

// recorded is what the index shows of one entry.
type recorded struct {
	number              int
	title, date, branch string
	commits             []string // as table cells
}

// parseHeading reads "## Session N: title".
func parseHeading(line string) (number int, title string, ok bool) {
	rest, isHeading := strings.CutPrefix(line, sessionHeading)
	digits, title, _ := strings.Cut(rest, ":")
	parsed, err := strconv.ParseUint(digits, 10, 30)
	return int(parsed), strings.TrimSpace(title), isHeading && err == nil
}

// sessionsIn reads the entries of a journal file back.
func sessionsIn(source string) []recorded {
	var sessions []recorded
	var section string
	for line := range strings.SplitSeq(source, "\n") {
		if number, title, ok := parseHeading(line); ok {
			sessions, section = append(sessions, recorded{number: number, title: title}), ""
		}
		if len(sessions) == 0 {
			continue
		}
		last := &sessions[len(sessions)-1]
		if heading, ok := strings.CutPrefix(line, "### "); ok {
			section = strings.TrimSpace(heading)
		} else if date, ok := strings.CutPrefix(line, "**Date**:"); ok && section == "" {
			last.date = strings.TrimSpace(date)
		} else if branch, ok := strings.CutPrefix(line, "**Branch**:"); ok && section == "" {
			last.branch = strings.TrimSpace(branch)
		} else if strings.HasPrefix(line, "| `") && section == commitsHeading {
			hash, _, _ := strings.Cut(line[len("| "):], " | ")
			last.commits = append(last.commits, hash)
		}
	}
	return sessions
}

// lastNextSteps reads the next steps of a journal file's last entry.
func lastNextSteps(source string) (steps []string) {
	entry := source[max(strings.LastIndex(source, "\n"+sessionHeading), 0):]
	at := strings.LastIndex(entry, "\n### "+nextStepsHeading)
	if at < 0 {
		return nil
	}
	section, _, _ := strings.Cut(entry[at+1:], "\n#")
	for line := range strings.Lines(section) {
		if strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "* ") {
			steps = append(steps, strings.TrimSpace(line[len("- "):]))
		}
	}
	return steps
}
