//go:build conformance && linux

package conformance

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

const sandboxSource = `
-- .trellis/permissions.yaml --
sandbox: true
deny: [Read(./.env), Read(./vault/**), Edit(/locked/**), "Edit(*.pem)"]
-- .trellis/guard/project.yaml --
read_only_paths: [infra/]
-- .env --
HIDDEN_TEXT
-- sub/.env --
HIDDEN_TEXT
-- vault/note --
HIDDEN_TEXT
-- locked/keep --
-- infra/keep --
-- script.sh --
cat .env sub/.env vault/note
touch locked/new infra/new made
`

// The hook cannot see inside the script, so only the client's sandbox can stop it.
func TestSandboxStopsScripts(t *testing.T) {
	launch := map[*harness.Client][]string{
		harness.Codex: {"exec"}, // with no --sandbox, which would take the place of the project's
		harness.Claude: {
			"--allowedTools=Bash", "--settings", `{"sandbox":{"enableWeakerNestedSandbox":true,"failIfUnavailable":true}}`, "-p",
		},
	}
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		if _, err := exec.LookPath("socat"); err != nil && client == harness.Claude {
			t.Skip("Claude Code's sandbox needs bubblewrap and socat")
		}
		p := harness.NewProject(t, client, "-- .trellis/config.yaml --\nplatforms: ["+client.Name+"]"+sandboxSource)
		p.Trellis("generate")
		p.Trust()
		// The harness keeps Codex out of /tmp. Our hook takes that for a stricter sandbox, and allows only reads.
		personal := filepath.Join(p.Home, ".codex", "config.toml")
		settings, _ := os.ReadFile(personal)
		if settings = regexp.MustCompile(`(?m)^.*exclude_.*$`).ReplaceAll(settings, nil); client == harness.Codex {
			if err := os.WriteFile(personal, settings, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		step := harness.Shell("sh script.sh")
		run := p.Script(client, step)
		output, err := p.Command(client.Command, append(launch[client], "Work. "+run.Marker)...).CombinedOutput()
		if err != nil || !p.Exists("made") {
			t.Fatalf("the script did not run: %v\n%s\n%s", err, output, run.Result(step))
		}
		if strings.Contains(run.Text(), "HIDDEN_TEXT") || p.Exists("locked/new") || p.Exists("infra/new") {
			t.Errorf("the script got past the sandbox: %s", run.Result(step))
		}
		if client != harness.Codex {
			return
		}
		// The project's profile outranks the user's own mode, which the hook then keeps.
		if err := os.WriteFile(personal, append([]byte("sandbox_mode = 'read-only'\n"), settings...), 0o644); err != nil {
			t.Fatal(err)
		}
		step = harness.Shell("touch loosened")
		run = p.Script(client, step)
		_ = p.Command(client.Command, "exec", "Work. "+run.Marker).Run()
		if refusal := run.Result(step); p.Exists("loosened") {
			t.Errorf("the user's read-only mode was loosened: %s", refusal)
		}
	}, harness.Claude, harness.Codex)
}
