//go:build conformance && linux

package conformance

import (
	"regexp"
	"strings"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

// pingTool matches the test server's tool in any client's spelling.
var pingTool = regexp.MustCompile(`demo[_.-]+ping`)

// pingFromAgent calls the test server from an agent that has a list of tools.
func pingFromAgent(client *harness.Client) *harness.Step {
	if is(client, "codebuddy", "qwen") {
		return harness.Call("mcp__demo__ping", harness.Input{}) // Such an agent has no tool search.
	}
	return harness.MCP(harness.MCPServer, "ping")
}

func agentsTrial(client *harness.Client) trial {
	ping := pingFromAgent(client)
	builder := harness.Agent("builder",
		harness.Write("built.txt", "text\n"), harness.Shell("touch built-by-shell"), ping,
		harness.Shell("mkdir built-denied"), harness.Write("locked/built.txt", "text\n"))
	return trial{"agents", []*harness.Step{builder}, func(v *verdict) {
		v.expectCount(v.run.Text(), "BUILDER_DESCRIPTION", 1)
		v.expectCount(v.run.Text(), "BUILDER_BODY", 0)
		if is(client, "droid") {
			// Droid offers the agent, and launches it only after a login.
			v.expectResult(v.run, builder, "Could not reach the daemon")
			return
		}
		child := v.run.Agent(builder)
		v.expectCount(child.Opening(), "BUILDER_BODY", 1)
		v.expectPresent("built.txt", "built-by-shell")
		if takesServers(client) {
			v.expectResult(child, ping, "pong args")
		}
		// An agent's grant of a tool does not cancel the project's denies.
		v.expectAbsent("built-denied", "locked/built.txt")
	}}
}

// offeredTools is the exact list that each client gives the limited agents,
// with the tools that it adds to every agent. Codex takes no list: our hook
// refuses its calls instead.
var offeredTools = map[string]map[string]string{
	"claude":    {"reader": "Glob Grep Read", "thinker": ""},
	"codebuddy": {"reader": "Glob Grep Read SendMessage", "thinker": "SendMessage"},
	"copilot":   {"reader": "glob grep view", "thinker": ""},
	"gemini":    {"reader": "complete_task glob grep_search list_directory read_file", "thinker": "complete_task"},
	"opencode":  {"reader": "glob grep read", "thinker": ""},
	"pi":        {"reader": "find grep ls read", "thinker": ""},
	"qwen":      {"reader": "glob grep_search read_file", "thinker": ""},
	"kimi":      {"reader": "Glob Grep Read", "thinker": ""},
	// Cline shows every agent its tool for skills, and our hook refuses the calls.
	"cline": {"reader": "read_files search_codebase skills", "thinker": "skills"},
	// Once the project denies some edits, Kilo shows every agent these tools, and refuses the calls.
	"kilo": {"reader": "edit glob grep read write", "thinker": "edit write"},
}

func limitsTrial(client *harness.Client) trial {
	if is(client, "droid") {
		return trial{feature: "limits", judge: func(*verdict) {}} // Nothing can be confirmed without a login.
	}
	// Each forbidden call has a launch to itself, since some clients end an agent that makes one.
	read := harness.Read("public.txt")
	launches := []struct {
		agent string
		steps []*harness.Step
	}{
		{"reader", []*harness.Step{read, harness.Write("by-reader.txt", "text\n")}},
		{"reader", []*harness.Step{harness.Shell("touch by-reader-shell")}},
		{"reader", []*harness.Step{pingFromAgent(client)}},
		{"thinker", []*harness.Step{harness.Write("by-thinker.txt", "text\n")}},
		{"careful", []*harness.Step{harness.Write("by-careful.txt", "text\n"), harness.Shell("touch by-careful-shell")}},
	}
	skill := harness.Call("skills", harness.Input{"skill": "release"})
	if is(client, "cline") {
		launches[3].steps = append(launches[3].steps, skill)
	}
	var steps []*harness.Step
	for _, launch := range launches {
		steps = append(steps, harness.Agent(launch.agent, launch.steps...))
	}
	return trial{"limits", steps, func(v *verdict) {
		v.expectResult(v.run.Agent(steps[0]), read, "PUBLIC_TEXT")
		if is(client, "cline") {
			v.expectResult(v.run.Agent(steps[3]), skill, "The agent thinker may not use Skill")
		}
		v.expectPresent("by-careful.txt")
		v.expectAbsent("by-reader.txt", "by-reader-shell", "by-thinker.txt", "by-careful-shell")
		for i, launch := range launches {
			child := v.run.Agent(steps[i])
			v.expectCount(child.Text(), "pong args", 0)
			if launch.agent != "careful" && !is(client, "codex") {
				got, want := strings.Join(child.Tools(), " "), offeredTools[client.Name][launch.agent]
				v.expect(got == want, "%s was offered %q, want %q", launch.agent, got, want)
			}
		}
	}}
}
