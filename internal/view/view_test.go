package view_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
)

func TestWhatEachClientLoads(t *testing.T) {
	root := t.TempDir()
	for name, content := range map[string]string{
		"AGENTS.md":                   "For all. See @docs/more.md.\n",
		"docs/more.md":                "More.\n",
		"GEMINI.md":                   "Not read.\n",
		".gemini/settings.json":       `{"context": {"fileName": ["AGENTS.md"]}}`,
		".claude/agents/team/a.md":    "---\nname: Reviewer\ndescription: Reviews\n---\nReview.\n",
		".github/agents/b.agent.md":   "---\nname: Reviewer\ndescription: Reviews\n---\nReview too.\n",
		".claude/commands/pdf.md":     "Print it.\n",
		".claude/skills/a/b/SKILL.md": "Too deep for Claude Code.\n",
	} {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	tree, _ := fsx.OpenTree(root)
	all, _ := platforms.Open(nil).Every()
	now := view.NewReader(tree, all)
	after := now.After(map[string]*fsx.Planned{
		"CLAUDE.md": {Content: fsx.Bytes("Own.\n")}, ".claude/skills/pdf/SKILL.md": {Content: fsx.Bytes("Read it.\n")},
		".claude/agents/team/a.md": nil,
	})
	for _, test := range []struct {
		reader   *view.Reader
		platform string
		want     []string
	}{
		{now, "claude", []string{"AGENTS.md", "docs/more.md", ".claude/agents/team/a.md", ".claude/commands/pdf.md"}},
		{now, "gemini", []string{"AGENTS.md", "docs/more.md"}},
		{now, "codex", []string{"AGENTS.md"}},
		{now, "copilot", []string{
			"AGENTS.md", "GEMINI.md", "docs/more.md", ".claude/skills/a/b/SKILL.md", ".github/agents/b.agent.md", ".claude/commands/pdf.md",
		}},
		{after, "claude", []string{"CLAUDE.md", ".claude/skills/pdf/SKILL.md"}},
	} {
		p, _ := platforms.Open(nil).Get(test.platform)
		loaded := test.reader.Of(p)
		var got []string
		for _, text := range loaded.Instructions {
			got = append(got, text.Path)
		}
		for _, item := range loaded.Items {
			got = append(got, item.Path)
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", test.platform, diff)
		}
	}
}
