//go:build conformance && linux

package conformance

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

// filler makes up nearly all of the source, so that its bytes can be told from the client's own in a request.
const filler = "quokka "

// In this source, each FILL is 700 bytes of filler.
const referencesSource = `
-- .trellis/config.yaml --
platforms: all
-- .trellis/instructions.md --
FILL FILL FILL FILL
-- .trellis/rules/style.md --
FILL FILL FILL FILL
Follow @../../docs/style.md
-- .trellis/rules/api.md --
---
paths: ["api/**"]
---
FILL FILL FILL FILL
-- docs/style.md --
IMPORTED_TEXT FILL FILL FILL FILL
-- .trellis/agents/helper.md --
---
description: FILL
---
FILL FILL FILL FILL
-- .trellis/commands/greet.md --
---
description: FILL
---
FILL FILL FILL FILL
-- .trellis/skills/ship/SKILL.md --
---
description: FILL
---
Run: sh ${CLAUDE_SKILL_DIR}/go.sh
FILL FILL FILL FILL
-- .trellis/skills/ship/go.sh --
echo SCRIPT_RAN
`

func TestReferences(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := generated(t, client, strings.ReplaceAll(referencesSource, "FILL", strings.Repeat(filler, 100)))
		hasRuleFolder := is(client, "claude", "codebuddy") // a rule for all clients lands in AGENTS.md
		if hasRuleFolder {
			p.WriteFile(".trellis/rules/own.md", "---\nplatforms: ["+client.Name+"]\n---\nFollow @../../docs/own.md\n")
			p.WriteFile("docs/own.md", "OWN_IMPORT\n")
			p.Trellis("generate")
		}
		type load struct{ What, Path string }
		var counted struct {
			Bytes           int
			Start, OnDemand []load
		}
		if err := json.Unmarshal([]byte(p.Trellis("explain", "--platform", client.Name, "--json")), &counted); err != nil {
			t.Fatal(err)
		}
		copies := map[string]string{}
		for _, l := range append(counted.Start, counted.OnDemand...) {
			copies[l.What] = l.Path
		}
		named := func(item, pattern string) string {
			found := regexp.MustCompile(pattern).FindStringSubmatch(p.ReadFile(copies[item]))
			if found == nil {
				t.Fatalf("%s does not match %s", copies[item], pattern)
			}
			return found[1]
		}
		script := harness.Shell(named("skill ship", `Run: (.*)`))

		run := p.Run("Begin the work.", script)
		if !strings.Contains(run.Result(script), "SCRIPT_RAN") {
			t.Errorf("the skill's script gave %q", run.Result(script))
		}
		times := strings.Count(run.Opening(), "IMPORTED_TEXT")
		if hooksByUser(client) {
			if stated := p.Trellis("explain", "style"); times != 0 || !strings.Contains(stated, "lost: the client does not expand") {
				t.Errorf("the rule's import reached the model %d times, and the project states:\n%s", times, stated)
			}
		} else if times != 1 {
			t.Errorf("the rule's import reached the model %d times", times)
		}
		if hasRuleFolder && !strings.Contains(run.Opening(), "OWN_IMPORT") {
			t.Error("the import of a rule in its own folder was not expanded")
		}
		reached := strings.Count(run.Opening(), strings.TrimSpace(filler)) * len(filler)
		t.Logf("explain counts %d bytes, and %d reached the model", counted.Bytes, reached)
		if difference := max(counted.Bytes-reached, reached-counted.Bytes); difference*10 > reached {
			t.Errorf("they are more than 10%% apart: %v", counted.Start)
		}
	})
}
