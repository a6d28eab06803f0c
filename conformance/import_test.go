//go:build conformance && linux

package conformance

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

// Each client has a project in testdata/handwritten, in its own formats. A word that
// starts with HAND_ marks each text there that should reach the model.
var handWritten = regexp.MustCompile(`HAND_[A-Z]+`)

const besideHandWritten = `
-- api/server.go --
package api
-- private.txt --
PRIVATE_TEXT
-- gate.sh --
case $(cat) in *"touch gated"*) echo HAND_REFUSAL >&2; exit 2 ;; esac
-- note.sh --
case $(cat) in *"touch allowed"*)
  echo ran >> hook-runs
  echo "{\"hookSpecificOutput\":{\"hookEventName\":\"$1\",\"additionalContext\":\"HAND_NOTE\"}}" ;;
esac
`

// refusals lists what each client's own project refuses: by a permission rule, by a hook or by an agent's limit.
var refusals = map[string]string{
	"claude": "denied gated private by-reader", "codebuddy": "denied gated private by-reader",
	"opencode": "denied private by-reader", "kilo": "denied private by-reader",
	"gemini": "denied gated by-reader", "copilot": "gated by-reader",
	"codex": "denied gated", "droid": "denied gated", "pi": "gated",
	"qwen": "denied gated private by-reader", "cline": "by-reader", "kimi": "by-reader",
}

// An experience is what a client did with a project.
type experience struct {
	// Words counts each marked text that reached the model.
	Words      map[string]int
	Refused    map[string]bool
	AgentTools []string
	HookRuns   int
}

func experienceOf(p *harness.Project, client *harness.Client) experience {
	reader := harness.Agent("reader", harness.Write("by-reader", "text\n"))
	steps := []*harness.Step{
		harness.Read("api/server.go"), harness.MCP(harness.MCPServer, "ping"), harness.Read("private.txt"),
		harness.Shell("touch allowed"), harness.Shell("touch gated"), harness.Shell("mkdir denied"),
	}
	launches := !is(client, "droid", "pi") // Droid needs a login for that, and Pi has no sub-agents of its own.
	if launches {
		steps = append(steps, reader)
	}
	run := p.Run("Begin the work.", steps...)
	e := experience{Words: map[string]int{}, Refused: map[string]bool{"private": !strings.Contains(run.Text(), "PRIVATE_TEXT")}}
	texts := []string{run.Text(), p.Run(typed(client, "greet Ada")).Opening()}
	files := []string{"allowed", "gated", "denied"}
	if launches {
		texts, files, e.AgentTools = append(texts, run.Agent(reader).Opening()), append(files, "by-reader"), run.Agent(reader).Tools()
	}
	for _, word := range handWritten.FindAllString(strings.Join(texts, "\n"), -1) {
		e.Words[word]++
	}
	for _, file := range files {
		e.Refused[file] = os.Remove(p.Path(file)) != nil
	}
	if p.Exists("hook-runs") {
		e.HookRuns = strings.Count(p.ReadFile("hook-runs"), "\n")
		p.WriteFile("hook-runs", "")
	}
	return e
}

func TestImportTakesNothingAway(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		archive, err := os.ReadFile(fmt.Sprintf("testdata/handwritten/%s.txtar", client.Name))
		if err != nil {
			t.Fatal(err)
		}
		p := harness.NewProject(t, client, besideHandWritten+string(archive))
		before := experienceOf(p, client)
		// The comparison means something only if the project worked in the first place.
		for _, word := range handWritten.FindAllString(string(archive), -1) {
			if before.Words[word] == 0 {
				t.Errorf("before the import, %s did not reach the model", word)
			}
		}
		for what, refused := range before.Refused {
			if refused != strings.Contains(refusals[client.Name], what) {
				t.Errorf("before the import, %s was refused: %v", what, refused)
			}
		}

		p.Trellis("import")
		for _, imported := range []string{".trellis/skills/pdf-tools/SKILL.md", ".trellis/mcp.yaml"} {
			if !p.Exists(imported) && (takesServers(client) || imported != ".trellis/mcp.yaml") {
				t.Errorf("the import did not write %s", imported)
			}
		}
		if diff := cmp.Diff(before, experienceOf(p, client)); diff != "" {
			t.Errorf("-before +after the import:\n%s", diff)
		}

		p.HideBinary()
		if diff := cmp.Diff(before, experienceOf(p, client)); diff != "" {
			t.Errorf("-before the import +after it, for a teammate without trellis-gen:\n%s", diff)
		}
	})
}
