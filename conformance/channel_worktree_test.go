//go:build conformance && linux

package conformance

import (
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

const sideBySideProject = `
-- .trellis/config.yaml --
platforms: [claude, codex]
-- .trellis/guard/project.yaml --
read_only_paths: [infra/]
-- .trellis/guard/action.git.yaml --
checkpoints:
  - {name: tests, before: git commit, run: test -s shared.txt}
-- .trellis/guard/task.implement.yaml --
workflow:
  - {name: build, allowed_paths: [shared.txt, infra/], must_pass: [test -s shared.txt]}
-- infra/keep --
-- shared.txt --
old
`

// sideBySide is a committed project with guardrails, that Claude and Codex both trust.
func sideBySide(t *testing.T) (*harness.Project, func(commands string) string) {
	p := harness.NewProject(t, harness.Claude, sideBySideProject)
	p.Admit(harness.Codex)
	p.Trellis("generate")
	p.Trust()
	sh := channelShell(t, p)
	sh(`git config user.name dev; git config user.email dev@example.com
		trellis developer ada; git add -A; git commit -qm start; trellis channel create build`)
	return p, sh
}

func TestChannelWorkersEditOneFileInTheirOwnWorktrees(t *testing.T) {
	t.Parallel()
	p, sh := sideBySide(t)
	for _, client := range []*harness.Client{harness.Claude, harness.Codex} {
		name := client.Name
		guarded, checkpoint := harness.Shell("touch infra/new"), harness.Shell("trellis-gen guard checkpoint")
		step := harness.Shell("trellis-gen guard step done build")
		turn := p.Script(client, harness.Shell("echo by "+name+" > shared.txt"), guarded, checkpoint, step, harness.Say("Edited."))
		told := sh(`exec 2>&1
			trellis task create "Task of ` + name + `" --slug ` + name + ` --description PRD-OF-` + name + ` --no-start
			trellis channel spawn build --provider ` + name + ` --task ` + name + ` --worktree
			trellis channel send build --as main --to ` + name + ` --wait "` + turn.Marker + `"
			trellis channel diff build ` + name)
		channelWants(t, told, name+" was refused", "Edited.", "+by "+name)
		channelWants(t, turn.Opening(), "PRD-OF-"+name)
		channelWants(t, turn.Result(guarded), "read_only_paths")
		channelWants(t, turn.Result(checkpoint), "Checkpoint tests passed")
		channelWants(t, turn.Result(step), "Step build is done")
	}
	channelWants(t, sh("cat shared.txt; trellis status --json"), "old", `"tokens":`, `"shared.txt"`)

	channelWants(t, sh(`exec 2>&1
		trellis channel merge build claude
		if trellis channel merge build codex || trellis channel rm build; then exit 1; fi`),
		"Merged 1 file from claude", "conflict in shared.txt", "not merged")
	channelWants(t, p.ReadFile("shared.txt"), "by claude")
	channelWants(t, p.ReadFile(".trellis/worktrees/build-codex/shared.txt"), "by codex")

	// Codex resolves the conflict, though its sandbox keeps it from git's folder.
	resolve := p.Script(harness.Codex, harness.Shell("echo by both > shared.txt"),
		harness.Shell("trellis-gen guard step done build"), harness.Say("Resolved."))
	sh(`git -C .trellis/worktrees/build-codex merge "$(git branch --show-current)" || true
		trellis channel send build --as main --to codex --wait "` + resolve.Marker + `"
		trellis channel merge build codex`)
	channelWants(t, p.ReadFile("shared.txt"), "by both")
	channelFiles(t, p, map[string]bool{"infra/new": false, ".trellis/worktrees/build-claude/infra/new": false})
}

func TestChannelWorkerAsksAndWakesAfterAnIdleStop(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, channelProject)
		p.Trust()
		sh := channelShell(t, p)
		ask := harness.Shell(`trellis-gen channel send x --as w --to main --wait "Cents or euros?"`)
		first := p.Script(client, ask, harness.Shell("sh build ~/.trellis/channels/forged"), harness.Say("FIRST-ANSWER"))
		channelWants(t, sh(`exec 2>&1
			trellis channel create x
			trellis channel send x --as main --to w "Add prices. `+first.Marker+`"
			trellis channel spawn x --provider `+client.Name+` --as w --idle-timeout 1s
			trellis channel wait x --as main --from w --kind turn_finished --timeout 2m
			trellis status
			trellis channel wait x --as main --from w --kind killed --timeout 2m`), "w was refused", "Cents or euros?", "idle-timeout")
		channelWants(t, first.Result(ask), "Your question is sent")

		second := p.Script(client, harness.Say("SECOND-ANSWER"))
		channelWants(t, sh(`trellis channel send x --as main --to w --wait "Cents. `+second.Marker+`"`), "SECOND-ANSWER")
		channelWants(t, second.Opening(), "Add prices.")
	}, harness.Claude, harness.Codex, harness.CodexScripted, harness.OpenCode)
}
