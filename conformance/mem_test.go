//go:build conformance && linux

package conformance

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
	"github.com/trellis-gen/trellis-gen/internal/runtime/mem"
)

const memProject = `-- .trellis/config.yaml --
platforms: [claude, codex, pi]
-- AGENTS.md --
INSTRUCTION-TEXT
`

func TestMemReadsRealLogs(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, memProject)
		p.Run("Plan the retry backoff.", harness.Shell("echo TOOL-TEXT; true trellis-gen task create Retry --slug retry"), harness.Say("Use jitter."))
		p.Resume("And the cap?", harness.Say("Thirty seconds."))

		var matches []mem.Match
		memReport(t, p, &matches, "search", "BACKOFF", "retry")
		if len(matches) != 1 || matches[0].UserHits != 1 || matches[0].Session.Platform != client.Name {
			t.Fatalf("want one match in a prompt, got %+v", matches)
		}
		var extract struct {
			Windows []mem.Window
			Turns   []mem.Turn
		}
		memReport(t, p, &extract, "extract", matches[0].Session.ID)
		want := []string{"user: Plan the retry backoff.", "assistant: Use jitter.", "user: And the cap?", "assistant: Thirty seconds."}
		if len(extract.Turns) != len(want) {
			t.Fatalf("want the %d turns of the dialogue alone, got %+v", len(want), extract.Turns)
		}
		for i, turn := range extract.Turns {
			if got := string(turn.Role) + ": " + turn.Text; !strings.HasPrefix(got, want[i]) {
				t.Errorf("turn %d is %q, want %q", i, got, want[i])
			}
		}
		if len(extract.Windows) != 1 || extract.Windows[0] != (mem.Window{Label: "retry", Start: 1, End: 4}) {
			t.Errorf("want the task's planning from turn 1, got %+v", extract.Windows)
		}
	}, harness.Claude, harness.Codex, harness.CodexScripted, harness.Pi)
}

func memReport(t *testing.T, p *harness.Project, into any, args ...string) {
	t.Helper()
	if err := json.Unmarshal([]byte(p.Trellis(append([]string{"mem", "--json"}, args...)...)), into); err != nil {
		t.Fatal(err)
	}
}
