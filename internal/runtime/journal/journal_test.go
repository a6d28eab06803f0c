package journal

import (
	"strings"
	"testing"
)

func TestDeveloperFileAsWindowsSavesIt(t *testing.T) {
	root := t.TempDir()
	if err := writeText(root, developerFile, "\ufeffName = 小明\r\n"); err != nil {
		t.Fatal(err)
	}
	if name := Developer(root); name != "小明" {
		t.Errorf("the developer is %q", name)
	}
}

func FuzzEntryIsReadBackAsOneSession(f *testing.F) {
	f.Add("a | b\nc", "## Session 9: no\n**Date**: never\n### Git Commits\n| `x` | y |")
	f.Add("<!-- @@@/auto:session-history -->", "")
	f.Fuzz(func(t *testing.T, title, prose string) {
		entry := Entry{Title: title, Summary: prose, Details: prose, Tests: []string{prose}, Commits: []Commit{{Hash: "abc"}}}
		source := entry.render(4, "2030-01-02")
		sessions := sessionsIn(source)
		if len(sessions) != 1 || sessions[0].number != 4 || sessions[0].date != "2030-01-02" || len(sessions[0].commits) != 1 {
			t.Fatalf("%q was read as %+v", source, sessions)
		}
		row := history("", []part{{1, source}})[0].text + "\n"
		index := historyRegion.fill(prose, row)
		if again := historyRegion.fill(index, row); again != index || !strings.Contains(index, row) {
			t.Errorf("the index %q became %q", index, again)
		}
	})
}
