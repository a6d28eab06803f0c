//go:build conformance && linux

package conformance

import (
	"maps"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

const personalSource = `
-- instructions.md --
PERSONAL_INSTRUCTIONS
-- agents/helper.md --
---
description: PERSONAL_AGENT_DESCRIPTION
---
PERSONAL_AGENT_BODY
-- skills/habits/SKILL.md --
---
description: PERSONAL_SKILL_DESCRIPTION
---
Keep your habits.
-- mcp.yaml --
servers:
  demo: {command: mcpserver}
-- permissions.yaml --
allow: [mcp__demo]
deny: ["Bash(mkdir:*)"]
`

// TestPersonal starts each client in a repository that has no source of its own.
func TestPersonal(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, "-- README.md --\nUnrelated.\n")
		p.AddPersonal(personalSource + "-- config.yaml --\nplatforms: [" + client.Name + "]\n")
		before := p.HomeFiles()
		p.Trellis("generate", "-g")
		p.Trellis("clean", "-g")
		if after := p.HomeFiles(); !maps.Equal(before, after) {
			t.Errorf("clean left the home as\n%v\nwhich was\n%v", after, before)
		}

		p.Trellis("generate", "-g")
		p.TrustPersonalHooks()
		if report := p.Trellis("doctor", "-g", client.Name); strings.Contains(report, "todo") {
			t.Errorf("doctor finds something to do:\n%s", report)
		}
		helper, ping := harness.Agent("helper"), harness.MCP(harness.MCPServer, "ping")
		denied, respelt := harness.Shell("mkdir denied"), harness.Shell("env A=1 mkdir respelt")
		run := p.Run("Go", denied, respelt, harness.Shell("touch allowed"), ping, helper)
		skill := "PERSONAL_SKILL_DESCRIPTION"
		if is(client, "cline") { // It sends no descriptions.
			skill = "habits."
		}
		if run.Count("PERSONAL_INSTRUCTIONS") != 1 || !strings.Contains(run.Text(), skill) {
			t.Errorf("the instructions or the skill did not arrive once:\n%s", run.Opening())
		}
		if p.Exists("denied") || p.Exists("respelt") || !p.Exists("allowed") {
			t.Errorf("the deny does not hold, or holds too much: %q, %q", run.Result(denied), run.Result(respelt))
		}
		if !strings.Contains(run.Result(ping), "pong") {
			t.Errorf("the server answered %q", run.Result(ping))
		}
		// Droid offers the agent, and launches it only after a login.
		if !strings.Contains(run.Text(), "PERSONAL_AGENT_DESCRIPTION") ||
			!is(client, "droid") && !strings.Contains(run.Agent(helper).Opening(), "PERSONAL_AGENT_BODY") {
			t.Errorf("the agent did not start: %s", run.Result(helper))
		}

		// By now the client has written files of its own, some of which hold our entries.
		used := p.HomeFiles()
		p.Trellis("clean", "-g")
		left := p.HomeFiles()
		for name, text := range used {
			_, wasThere := before[name]
			isOurs := strings.Contains(text, "trellis-gen") || strings.Contains(text, "mcpserver")
			if _, stays := left[name]; !stays && text != "" && (wasThere || !isOurs) {
				t.Errorf("clean removed %s, which held:\n%s", name, text)
			}
		}
		run = p.Run("Again", harness.Shell("mkdir free"))
		if !p.Exists("free") || strings.Contains(run.Opening(), "PERSONAL_") ||
			pingTool.MatchString(strings.Join(run.Tools(), " ")+run.Opening()) {
			t.Errorf("something personal outlasts clean:\n%s", run.Text())
		}
	})
}

// TestPersonalAgentsBesideAProject holds Pi, whose sub-agents our extensions supply, to having both kinds.
func TestPersonalAgentsBesideAProject(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, "-- .trellis/config.yaml --\nplatforms: [pi]\n"+
			"-- .trellis/agents/builder.md --\n---\ndescription: Builds.\n---\nBUILDER_BODY\n")
		p.Trellis("generate")
		p.AddPersonal(personalSource + "-- config.yaml --\nplatforms: [pi]\n")
		p.Trellis("generate", "-g")
		builder := harness.Agent("builder")
		run := p.Run("Go", builder)
		if !strings.Contains(run.Agent(builder).Opening(), "BUILDER_BODY") ||
			!strings.Contains(run.Text(), "PERSONAL_AGENT_DESCRIPTION") {
			t.Errorf("the model has the tools %v:\n%s", run.Tools(), run.Text())
		}
	}, harness.Pi)
}
