//go:build conformance && linux

package conformance

import (
	"strings"
	"testing"
	"time"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

const worktreeSource = `
-- .trellis/guard/project.yaml --
constraints:
  read_only_paths: [infra/]
-- .trellis/guard/action.git.yaml --
checkpoints:
  - {name: lint, before: git commit, run: grep -q tidy src/new.txt}
-- .trellis/guard/task.fix.yaml --
workflow:
  - {name: plan, must_output: cause}
  - {name: verify, must_pass: test -f src/new.txt}
-- src/old.txt --
-- infra/main.tf --
size = 1
`

// The task is not committed, and no git hook is installed.
func TestWorktreeEnteredInMidTask(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, worktreeSource)
		p.Trellis("init", "--platforms", client.Name, "--user", "ann")
		p.Exec("git", "add", "-A")
		p.Exec("git", "commit", "-qm", "start")

		const worktree = ".claude/worktrees/coupons/"
		forbidden := harness.Write(worktree+"infra/new.tf", "x\n")
		implement := harness.Agent("trellis-implement", harness.Write(worktree+"src/new.txt", "tidy\n"))
		early, linted := harness.Shell("git commit -m early"), harness.Shell("git commit -m linted")
		show, archive := harness.Shell("trellis-gen task show"), harness.Shell("trellis-gen task archive coupons")
		run := p.Run("Add coupons.",
			harness.Shell("trellis-gen task create Coupons --type fix --description ONE-COUPON-EACH"),
			harness.Shell("trellis-gen task start coupons"), harness.Shell("trellis-gen guard step done plan --output cause=none"),
			harness.Call("EnterWorktree", harness.Input{"name": "coupons"}),
			forbidden, implement, harness.Shell("git add src"), early,
			harness.Shell("trellis-gen guard checkpoint lint"), harness.Shell("trellis-gen guard step done verify"), linted,
			harness.Shell("trellis-gen task set-check coupons pass"), show, archive)

		if !strings.Contains(run.Agent(implement).Opening(), "ONE-COUPON-EACH") {
			t.Errorf("the sub-agent did not get prd.md:\n%s", run.Agent(implement).Opening())
		}
		for step, want := range map[*harness.Step]string{
			forbidden: "project.yaml:2", early: "action.git.yaml:2", show: "Check: pass", archive: p.Path(".trellis/tasks/archive"),
		} {
			if !strings.Contains(run.Result(step), want) {
				t.Errorf("the model was told %q, want %q", run.Result(step), want)
			}
		}
		if got := strings.Fields(p.Exec("git", "-C", worktree, "log", "--format=%s")); strings.Join(got, " ") != "linted start" {
			t.Errorf("the worktree's commits are %v; the model was told %q", got, run.Result(linted))
		}
		if p.Exists("src/new.txt") || p.Exists(worktree+"infra/new.tf") {
			t.Error("a file was written in the wrong place")
		}
		if found := p.Trellis("mem", "search", "coupons"); !strings.Contains(found, "Add coupons.") {
			t.Errorf("mem did not find the conversation:\n%s", found)
		}
	}, harness.Claude)
}

func TestForkKeepsItsTask(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, "")
		p.Trellis("init", "--platforms", client.Name, "--user", "ann")
		p.Run("Refunds.", harness.Shell("trellis-gen task create Refunds"))
		time.Sleep(8 * time.Second) // Claude Code's forks are told apart by the time of the last response
		p.Run("Coupons.", harness.Shell("trellis-gen task create Coupons"))

		p.Exec("sh", "-c", map[*harness.Client]string{
			harness.Claude: `claude -p "Go on." --continue --fork-session`,
			harness.Codex:  `codex exec fork "$(ls ~/.codex/sessions/*/*/*/* | tail -n 1 | sed 's/.*\(.\{36\}\).jsonl/\1/')" "Go on."`,
			harness.Pi:     `pi -p "Go on." --fork "$(ls ~/.pi/agent/sessions/*/* | tail -n 1)"`,
		}[client])

		if shown := p.Trellis("task", "show", "coupons"); strings.Count(shown, "Held by") != 2 {
			t.Errorf("want the conversation and its fork to hold the task:\n%s", shown)
		}
	}, harness.Claude, harness.Codex, harness.Pi)
}
