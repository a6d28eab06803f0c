//go:build conformance && linux

package conformance

import (
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

const gatedSource = `
-- .trellis/config.yaml --
platforms: [claude, codex]
-- .trellis/hooks.yaml --
hooks:
  - {event: PreToolUse, matcher: Bash, command: sh gate.sh}
-- .gitignore --
trees/
-- gate.sh --
case $(cat) in *"touch refused"*) ;; *) exit 0 ;; esac
reason="REFUSED-ON-$(git branch --show-current)"
echo "{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",\"permissionDecision\":\"deny\",\"permissionDecisionReason\":\"$reason\"}}"
exit 1
`

// The hook denies in JSON and then exits 1, and its reason names the branch that it saw.
func TestUsersHookDeniesFromTheConversationsWorktree(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, gatedSource)
		p.Trellis("generate")
		p.Exec("git", "add", ".")
		p.Exec("git", "commit", "--quiet", "--message", "Start")
		p.Exec("git", "worktree", "add", "--quiet", "trees/one", "-b", "feature")
		p.Folder = "trees/one"

		refused := harness.Shell("touch refused")
		run := p.Run("Go on.", refused, harness.Shell("touch allowed"))
		if p.Exists("trees/one/refused") || !strings.Contains(run.Result(refused), "REFUSED-ON-feature") {
			t.Errorf("the refused call gave %q", run.Result(refused))
		}
		if !p.Exists("trees/one/allowed") {
			t.Error("a call that the hook let through did not run")
		}
	}, harness.Codex)
}
