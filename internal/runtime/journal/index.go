package journal

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const attributesFile = workspaceDir + "/.gitattributes"

// A region is a marked part of the index that we rebuild from the journal files. The rest of
// the index is the developer's own text.
type region struct{ name, heading string }

var (
	statusRegion    = region{"current-status", "Current Status"}
	documentsRegion = region{"active-documents", "Active Documents"}
	historyRegion   = region{"session-history", "Session History"}
)

func (r region) open() string  { return "<!-- @@@auto:" + r.name + " -->" }
func (r region) close() string { return "<!-- @@@/auto:" + r.name + " -->" }

func (r region) cut(index string) (before, body, after string, found bool) {
	head, after, closed := strings.Cut(index, r.close())
	start := strings.LastIndex(head, r.open())
	if !closed || start < 0 {
		return index, "", "", false
	}
	return head[:start], head[start+len(r.open()):], after, true
}

// fill puts body into the region, which is added if the index lacks it.
func (r region) fill(index, body string) string {
	before, _, after, found := r.cut(index)
	if !found {
		// A closing marker alone would hide the new region from cut.
		before = strings.TrimRight(strings.ReplaceAll(index, r.close(), ""), "\n") + "\n\n---\n\n## " + r.heading + "\n\n"
		after = "\n"
	}
	return before + r.open() + "\n" + body + r.close() + after
}

func hasRegions(index string) bool {
	return !slices.ContainsFunc([]region{statusRegion, documentsRegion, historyRegion}, func(r region) bool {
		_, _, _, found := r.cut(index)
		return !found
	})
}

func (j *Journal) indexFile() string { return j.Dir + "/index.md" }

// A row is a session's line in the index.
type row struct {
	number int
	date   string
	text   string
}

// history lists the sessions, newest first: those of the journal files, and
// those that only the index still knows because their file was deleted.
func history(index string, parts []part) []row {
	var rows []row
	known := map[int]bool{}
	for _, p := range parts {
		for _, s := range sessionsIn(p.text) {
			known[s.number] = true
			rows = append(rows, row{s.number, s.date, fmt.Sprintf("| %d | %s | %s | %s | %s |",
				s.number, cell(s.date), cell(s.title), cmp.Or(strings.Join(s.commits, ", "), "-"), cell(cmp.Or(s.branch, "-")))})
		}
	}
	_, table, _, _ := historyRegion.cut(index)
	for line := range strings.SplitSeq(table, "\n") {
		if cells := strings.Split(line, "|"); len(cells) > 3 {
			if number, err := strconv.Atoi(strings.TrimSpace(cells[1])); err == nil && !known[number] {
				known[number], rows = true, append(rows, row{number, strings.TrimSpace(cells[2]), line})
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(b.number, a.number) })
	return rows
}

// lastSession is the highest session number that the history or the index's
// own count has reached.
func lastSession(index string, rows []row) int {
	_, count, _ := strings.Cut(index, "**Total Sessions**:")
	var last int
	_, _ = fmt.Sscan(count, &last) // a damaged index has no count
	if len(rows) > 0 {
		return max(last, rows[0].number)
	}
	return last
}

// writeIndex derives the regions of index from the journal files.
func (j *Journal) writeIndex(index string, parts []part) error {
	rows := history(index, parts)
	lastActive := "-"
	sessions := []string{"| # | Date | Title | Commits | Branch |", "|---|------|-------|---------|--------|"}
	for _, r := range rows {
		lastActive, sessions = max(lastActive, r.date), append(sessions, r.text)
	}
	documents := []string{"| File | Lines | Status |", "|------|-------|--------|"}
	state := "Active"
	for _, p := range slices.Backward(parts) {
		documents = append(documents, fmt.Sprintf("| `%s` | ~%d | %s |", fileName(p.number), countLines(p.text), state))
		state = "Archived"
	}
	status := fmt.Sprintf("- **Active File**: `%s`\n- **Total Sessions**: %d\n- **Last Active**: %s\n",
		fileName(parts[len(parts)-1].number), lastSession(index, rows), lastActive)
	if strings.TrimSpace(index) == "" {
		index = "# Workspace Index - " + j.Developer + "\n\n" +
			"> The marked regions are rebuilt from the journal files. Write notes outside them.\n"
	}
	index = statusRegion.fill(index, status)
	index = documentsRegion.fill(index, strings.Join(documents, "\n")+"\n")
	index = historyRegion.fill(index, strings.Join(sessions, "\n")+"\n")
	if rules, err := readText(j.root, attributesFile); err == nil && rules == "" {
		if err := writeText(j.root, attributesFile, attributes); err != nil {
			return err
		}
	}
	return writeText(j.root, j.indexFile(), index)
}

// cell keeps text within one cell of a table, and out of the region's markers.
func cell(s string) string { return strings.NewReplacer("|", `\|`, "<!--", "&lt;!--").Replace(s) }
