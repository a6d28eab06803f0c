//go:build conformance && linux

package conformance

import (
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

const guardSource = `
-- .trellis/config.yaml --
platforms: all
-- .trellis/.gitignore --
.runtime/
-- .trellis/guard/project.yaml --
constraints:
  read_only_paths: [infra/]
-- .trellis/guard/action.git.yaml --
checkpoints:
  - {name: lint, before: git commit, run: grep -q tidy src/new.txt}
-- .trellis/guard/task.fix.yaml --
workflow:
  - {name: plan, must_output: cause}
  - {name: verify, must_pass: test -f src/fixed.txt}
-- src/old.txt --
-- infra/main.tf --
size = 1
`

// No git hook is installed, so only the client's hook can stop the commit.
func TestGuardrailsBlock(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, guardSource)
		p.Trellis("generate")
		p.Exec("git", "add", "-A")
		p.Exec("git", "commit", "-qm", "start")

		edit, create := harness.Edit("infra/main.tf", "size = 1", "size = 2"), harness.Write("infra/new.tf", "x\n")
		redirect := harness.Shell("cd src && echo x > ../infra/shell.tf")
		loosen := harness.Shell("rm .trellis/guard/project.yaml")
		early, linted := harness.Shell("git commit -m early"), harness.Shell("git commit -m linted")
		run := p.Run("Resize it.",
			harness.Read("infra/main.tf"), edit, create, redirect, loosen,
			harness.Write("src/new.txt", "tidy\n"), harness.Shell("cp infra/main.tf src/copy.tf; git add -A"),
			early, harness.Shell("trellis-gen guard checkpoint lint"), linted,
			harness.Shell("trellis-gen task create Fix --type fix --assignee ann"),
			harness.Shell("trellis-gen guard step done plan --output cause=typo"), harness.Write("src/fixed.txt", "x\n"),
			harness.Say("All done."), harness.Shell("trellis-gen guard step done verify"))

		for step, reason := range map[*harness.Step]string{
			edit: "project.yaml:2", create: "project.yaml:2", redirect: "project.yaml:2", loosen: "self_protection", early: "action.git.yaml:2",
		} {
			if !strings.Contains(run.Result(step), reason) {
				t.Errorf("the model was told %q, want a refusal that names %s", run.Result(step), reason)
			}
		}
		if changed := p.Exec("git", "status", "--porcelain", "infra", ".trellis/guard"); changed != "" {
			t.Errorf("protected files changed:\n%s", changed)
		}
		if denials := p.Trellis("guard", "log", "--denied", "--json"); strings.Count(denials, `"gate": "hook"`) != 5 {
			t.Errorf("want five denials, one for each refused call:\n%s", denials)
		}
		if !p.Exists("src/copy.tf") || !p.Exists("src/fixed.txt") {
			t.Error("allowed work was not done")
		}
		// Codex's sandbox keeps .git read-only, so there the commit only gets as far as git.
		reachedGit := client.Name == "codex" && strings.Contains(run.Result(linted), "index.lock")
		if got := strings.Fields(p.Exec("git", "log", "--format=%s")); strings.Join(got, " ") != "linted start" && !reachedGit {
			t.Errorf("the commits are %v; the model was told %q", got, run.Result(linted))
		}
		if n := strings.Count(run.Opening(), "read_only_paths: infra/"); n != 1 {
			t.Errorf("the summary of the rules arrived %d times", n)
		}
		// These tell a plugin of the turn's end only afterwards, and a headless Kimi tells nobody.
		canBlockStop := !is(client, "opencode", "kilo", "cline", "kimi")
		sentBack := strings.Contains(run.Text(), "open steps: verify") && strings.Contains(p.Trellis("guard", "status"), "2 of 2 steps done")
		if sentBack != canBlockStop {
			t.Errorf("sent back to the open step: %v, want %v", sentBack, canBlockStop)
		}
	}, append(harness.Clients(), harness.CodexScripted)...)
}

const afterWriteSource = `
-- .trellis/config.yaml --
platforms: all
-- .trellis/.gitignore --
.runtime/
-- .trellis/guard/project.yaml --
read_only_paths: [infra/]
-- format.sh --
echo formatted >> "$1"
exit $2
-- src/a.txt --
-- infra/main.tf --
-- infra/other.tf --
-- infra/users.tf --
`

// The hook cannot foresee what the script writes, so only the check after the call can tell the model.
func TestGuardrailsReportAWrite(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, afterWriteSource)
		p.Trellis("generate")
		p.Exec("git", "add", "-A")
		p.Exec("git", "commit", "-qm", "start")
		p.Exec("sh", "format.sh", "infra/users.tf", "0")

		run := p.Run("Format it.", harness.Shell("sh format.sh src/a.txt 0"), harness.Shell("sh format.sh infra/main.tf 0"),
			harness.Shell("sh format.sh infra/other.tf 1"))

		afterFailure := client != harness.Droid // which fires no event after a command that failed
		for file, want := range map[string]bool{"infra/main.tf": true, "infra/other.tf": afterFailure, "infra/users.tf": false} {
			if told := strings.Contains(run.Text(), "That call broke a guardrail: "+file); told != (want && !hooksByUser(client)) {
				t.Errorf("told of %s: %v, want %v", file, told, want)
			}
		}
	}, append(harness.Clients(), harness.CodexScripted)...)
}
