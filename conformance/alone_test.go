//go:build conformance && linux

package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

// Files are placed by which clients are enabled and which files exist, so this
// is the other end from TestFeatures: one platform, in a repository that has a
// CLAUDE.md of its own, with agents run inline.
func TestAloneBesideAHandWrittenFile(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, featuresSource+fmt.Sprintf(`
-- .trellis/config.yaml --
platforms: [%[1]s]
dispatch: {%[1]s: inline}
-- .trellis/hooks.yaml --
hooks: []
-- .trellis/commands/crew/pair.md --
---
description: Pairs two people.
---
Pair <$0> with <$1>.
-- CLAUDE.md --
Follow the HAND_WRITTEN text.
`, client.Name))
		p.Setenv("MCP_PROBE=set")
		p.Trellis("generate")
		run := p.Run(typed(client, nestedCommand(client, "crew", "pair")+" Ada Grace"), harness.Read("api/v1/server.go"))

		want := map[string]int{
			"INSTRUCTIONS_TEXT": 1, "ALWAYS_RULE": 1, listedSkill(client): 1, "BUILDER_DESCRIPTION": 1,
			"Pair <": 1, "HAND_WRITTEN": 1, "SCOPED_RULE": 1,
		}
		if is(client, "codex", "gemini", "codebuddy", "qwen", "cline", "kimi") { // They never read CLAUDE.md.
			want["HAND_WRITTEN"] = 0
		}
		if !is(client, "claude", "codebuddy", "qwen") {
			// The model is told where the rule is. So it is over ACP, where Copilot takes commands.
			want["api/**/*.go"] = 1
		}
		if is(client, "claude", "copilot", "opencode", "kilo", "pi", "codebuddy", "kimi") { // The others cannot number arguments.
			want["Pair <Ada> with <Grace>."] = 1
		}
		if is(client, "cline") {
			want["BUILDER_DESCRIPTION"], want["builder-agent"] = 0, 1
		}
		// Copilot loads no rule over ACP, and our hook cannot tell that mode from the others.
		if hooksByUser(client) || is(client, "copilot") {
			want["SCOPED_RULE"] = 0
		}
		for text, times := range want {
			if got := run.Count(text); got != times {
				t.Errorf("%q reached the model %d times, want %d", text, got, times)
			}
		}
		if !strings.Contains(run.Opening(), "Grace") {
			t.Error("the command's arguments did not reach the model")
		}
	})
}

// nestedCommand is the name that a client gives a command in a sub-folder.
func nestedCommand(client *harness.Client, folder, name string) string {
	switch {
	case is(client, "claude", "codebuddy", "gemini", "qwen"):
		return folder + ":" + name
	case is(client, "opencode", "kilo"):
		return folder + "/" + name
	}
	return folder + "-" + name
}
