//go:build conformance && linux

package conformance

import (
	"regexp"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

const hookAnswersSource = `
-- .trellis/config.yaml --
platforms: all
-- .trellis/agents/helper.md --
---
description: Helps.
---
Help.
-- .trellis/hooks.yaml --
hooks:
  - {event: PreToolUse, matcher: Bash, command: sh answer.sh}
  - {event: SubagentStart, matcher: helper, command: sh brief.sh}
  - {event: UserPromptSubmit, command: "! grep -q FORBIDDEN-WORD || { echo Not that. >&2; exit 2; }"}
-- answer.sh --
case $(cat) in
*"touch asked"*) answer='"permissionDecision":"ask","permissionDecisionReason":"Sure?"' ;;
*"touch original"*) answer='"updatedInput":{"command":"touch changed","description":"d","summary":"d","riskLevel":"low","riskLevelReason":"r"}' ;;
*"touch noted"*) answer='"additionalContext":"NOTE-5208"' ;;
*) exit 0 ;;
esac
echo "{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",$answer}}"
-- brief.sh --
echo '{"hookSpecificOutput":{"hookEventName":"SubagentStart","additionalContext":"BRIEFING-3071"}}'
`

// A reply that a dialect lists and its client ignores would let a call through.
func TestEveryReplyOfADialectIsHonoured(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		dialect := dialectOf(t, client)
		p := harness.NewProject(t, client, hookAnswersSource)
		p.Trellis("generate")
		if is(client, "kimi") { // it refuses the keys that other clients' shells need
			p.WriteFile("answer.sh", regexp.MustCompile(`,"summary".*"r"`).ReplaceAllString(p.ReadFile("answer.sh"), ""))
		}
		if hooksByUser(client) {
			p.AddPersonal("-- config.yaml --\nplatforms: [" + client.Name + "]\n-- hooks.yaml --\n" + p.ReadFile(".trellis/hooks.yaml"))
			p.Trellis("generate", "-g")
		}

		rewritten, helper := harness.Shell("touch original"), harness.Agent("helper")
		steps := []*harness.Step{harness.Shell("touch asked"), rewritten, harness.Shell("touch noted")}
		if client != harness.Droid { // it starts no sub-agent without a login
			steps = append(steps, helper)
		}
		run := p.Run("Go on.", steps...)
		if p.Exists("asked") || p.Exists("original") {
			t.Error("a call ran that nobody confirmed, or that a hook replaced")
		}
		if rewrites := dialect.Reply(platforms.Rewrite, spec.PreToolUse) != nil; p.Exists("changed") != rewrites ||
			!rewrites && !strings.Contains(run.Result(rewritten), "touch changed") {
			t.Errorf("the changed call gave %q", run.Result(rewritten))
		}
		if adds := dialect.Reply(platforms.Context, spec.PreToolUse) != nil; !p.Exists("noted") || strings.Contains(run.Text(), "NOTE-5208") != adds {
			t.Errorf("the call with context ran: %v; its context should arrive: %v", p.Exists("noted"), adds)
		}
		if client != harness.Droid {
			if times := run.Agent(helper).Count("BRIEFING-3071"); times > 1 || times == 1 != dialect.DeliversContext() {
				t.Errorf("the sub-agent got its briefing %d times", times)
			}
		}

		// These refuse by failing the whole run.
		if dialect.Reply(platforms.Deny, spec.UserPromptSubmit) != nil && !is(client, "opencode", "kilo", "kimi") {
			if refused := p.Run("FORBIDDEN-WORD"); len(refused.Requests()) > 0 {
				t.Error("a refused prompt reached the model")
			}
		}
	})
}

func TestBorrowedEntriesDoNotBlockWithoutTheProgram(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, hookAnswersSource)
		p.Trellis("generate")
		p.HideBinary()
		step := harness.Shell("touch ran")
		if run := p.Run("Go on.", step); !p.Exists("ran") {
			t.Errorf("the call gave %q", run.Result(step))
		}
	}, harness.Copilot)
}
