//go:build conformance && linux

package conformance

import (
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

const policyPack = `
-- org/permissions.yaml --
deny: ["Bash(mkdir:*)"]
-- org/hooks.yaml --
hooks:
  - {event: PreToolUse, matcher: Bash, command: 'sh ${PACK_DIR}/scripts/mark.sh'}
-- org/scripts/mark.sh --
touch hook-ran
`

// TestPackPolicy checks that a pack's deny holds at once, and that its hook runs only once it is accepted.
func TestPackPolicy(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, "-- .trellis/config.yaml --\nplatforms: ["+client.Name+"]\n"+policyPack)
		p.Exec("git", "add", "org")
		p.Exec("git", "commit", "--quiet", "--message", "Add a policy")
		p.Trellis("pack", "add", ".", "--path", "org")
		p.Trellis("generate")
		denied := harness.Shell("mkdir denied")
		run := p.Run("Go", denied, harness.Shell("touch allowed"))
		if p.Exists("denied") || !p.Exists("allowed") {
			t.Errorf("the deny does not hold, or holds too much: %q", run.Result(denied))
		}
		if p.Exists("hook-ran") {
			t.Fatal("the hook ran before it was accepted")
		}

		p.Trellis("pack", "accept", "org")
		p.Trellis("generate")
		p.Run("Again", harness.Shell("touch again"))
		if ran := p.Exists("hook-ran"); ran == hooksByUser(client) { // such a client runs none of a project's commands
			t.Errorf("the accepted hook ran: %t", ran)
		}
	})
}
