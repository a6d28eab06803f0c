package generators_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

func TestAFileSavedAfterThePlanIsNotOverwritten(t *testing.T) {
	const agent = "---\ndescription: Helps.\n---\n"
	for _, c := range []struct {
		file, saved string
		want        []string // in the file afterwards
		stops       bool
	}{
		{"AGENTS.md", "Saved.\n", []string{"Saved.", "Second."}, false},
		{".mcp.json", `{"saved": 1}`, []string{"saved", "wiki"}, false},
		{".claude/agents/gone.md", "Saved.\n", []string{"Saved."}, false},
		{".claude/agents/changed.md", "Saved.\n", []string{"Saved."}, true},
		{".claude/agents/new.md", "Saved.\n", []string{"Saved."}, true},
	} {
		t.Run(c.file, func(t *testing.T) {
			root := t.TempDir()
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			write := func(name, text string) { must(fsx.WriteFile(filepath.Join(root, name), []byte(text), 0o666)) }
			plan := func() *generators.Plan {
				project, err := generators.Open(root, generators.Options{})
				must(err)
				planned, err := project.Plan()
				must(err)
				return planned
			}
			write(".trellis/config.yaml", "platforms: [claude, codex]\nbuiltin: false\n")
			write(".trellis/instructions.md", "First.\n")
			write(".trellis/agents/gone.md", agent)
			write(".trellis/agents/changed.md", agent)
			must(plan().Apply())

			write(".trellis/instructions.md", "Second.\n")
			write(".trellis/mcp.yaml", "servers: {wiki: {command: wiki}}\n")
			write(".trellis/agents/changed.md", agent+"More.\n")
			must(os.Rename(filepath.Join(root, ".trellis/agents/gone.md"), filepath.Join(root, ".trellis/agents/new.md")))
			planned := plan()
			write(c.file, c.saved)
			if err := planned.Apply(); (err != nil) != c.stops {
				t.Fatalf("Apply returned %v", err)
			}
			content, err := os.ReadFile(filepath.Join(root, c.file))
			must(err)
			for _, want := range c.want {
				if !strings.Contains(string(content), want) {
					t.Errorf("%q lacks %q", content, want)
				}
			}
			next := plan()
			if len(next.Changes) > 0 || (len(next.Conflicts) == 1) != c.stops || next.LockOutdated != c.stops {
				t.Errorf("the next plan has changes %v and conflicts %v", next.Changes, next.Conflicts)
			}
		})
	}
}
