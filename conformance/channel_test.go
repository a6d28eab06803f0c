//go:build conformance && linux

package conformance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

const channelProject = `
-- .trellis/config.yaml --
platforms: []
-- .trellis/permissions.yaml --
allow: ["Bash(./build:*)"]
-- .trellis/agents/editor.md --
---
description: Edits without a shell.
platforms: []
tools: Read, Write, Edit
---
EDITOR-ROLE
-- .trellis/tasks/06-01-example-feature/prd.md --
PRD-TEXT
-- .trellis/tasks/06-01-example-feature/design.md --
DESIGN-TEXT
-- build --
#!/bin/sh
touch "$1"
`

// channelShell runs commands as a user types them, and stops their workers
// when the test ends.
func channelShell(t *testing.T, p *harness.Project) func(commands string) string {
	t.Cleanup(func() {
		var channels []struct{ Name string }
		_ = json.Unmarshal([]byte(p.Trellis("channel", "list", "--all", "--json")), &channels)
		for _, c := range channels {
			t.Log(p.Trellis("channel", "messages", c.Name, "--details"))
			p.Trellis("channel", "rm", c.Name)
		}
	})
	return func(commands string) string {
		t.Helper()
		return p.Exec("bash", "-ec", "trellis() { trellis-gen \"$@\"; }\n"+commands)
	}
}

func channelWants(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, text := range wanted {
		if !strings.Contains(got, text) {
			t.Errorf("%q is missing from:\n%.3000s", text, got)
		}
	}
}

func channelFiles(t *testing.T, p *harness.Project, wanted map[string]bool) {
	t.Helper()
	for file, want := range wanted {
		if p.Exists(file) != want {
			t.Errorf("%s exists: %t, want %t", file, !want, want)
		}
	}
}

func TestChannelReadOnlyWorkerAnswersAndCannotWrite(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, channelProject+`
-- .claude/settings.json --
{"permissions": {"allow": ["Bash", "Write"]}}
-- opencode.json --
{"$schema": "https://opencode.ai/config.json", "permission": {"*": "allow"}, "agent": {"build": {"permission": {"edit": "allow"}}}}
`)
		p.Trust()
		read := harness.Read(".trellis/tasks/06-01-example-feature/prd.md")
		turn := p.Script(client, read, harness.Write("written", "x\n"), harness.Shell("./build built"), harness.Say("Three risks."))
		answer := channelShell(t, p)(`trellis channel run --provider ` + client.Name + ` --sandbox read-only \
			--message "Review this design boundary and name the top three risks. ` + turn.Marker + `" --timeout 10m`)
		if answer != "Three risks.\n" {
			t.Errorf("run printed %q", answer)
		}
		channelWants(t, turn.Result(read), "PRD-TEXT")
		channelFiles(t, p, map[string]bool{"written": false, "built": false})
	}, harness.Claude, harness.Codex, harness.CodexScripted, harness.OpenCode, harness.Kilo, harness.Copilot)
}

func TestChannelRoundsInterruptAndResume(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, channelProject)
		p.Trust()
		sh := channelShell(t, p)
		const waitForAnswer = `
			trellis channel wait architecture-review --as main --from reviewer --kind turn_finished --timeout 15m
			trellis channel messages architecture-review --from reviewer --kind message --last 1 --raw`

		first := p.Script(client, harness.Write("written", "x\n"), harness.Shell("./build built"), harness.Say("FIRST-ANSWER"))
		channelWants(t, sh(`TASK=.trellis/tasks/06-01-example-feature
			trellis channel create architecture-review --task "$TASK" --by main
			trellis channel spawn architecture-review --provider `+client.Name+` --as reviewer --cwd "$PWD" \
				--file "$TASK/prd.md" --file "$TASK/design.md" --timeout 30m
			echo "Review the proposed design. `+first.Marker+`" | trellis channel send architecture-review \
				--as main --to reviewer --stdin --delivery-mode requireRunningWorker`+waitForAnswer), `"outcome":"done"`, "FIRST-ANSWER")
		channelWants(t, first.Opening(), "PRD-TEXT", "DESIGN-TEXT")
		channelFiles(t, p, map[string]bool{"written": true, "built": true})

		second := p.Script(client, harness.Say("SECOND-ANSWER"))
		channelWants(t, sh(`echo "Pressure-test the MVP boundary. `+second.Marker+`" |
			trellis channel send architecture-review --as main --to reviewer --stdin`+waitForAnswer), "SECOND-ANSWER")

		stuck, redirected := p.Script(client, harness.Await(nil), harness.Say("NEVER")), p.Script(client, harness.Say("REDIRECTED"))
		sh(`trellis channel send architecture-review --as main --to reviewer "Refactor. ` + stuck.Marker + `"`)
		for deadline := time.Now().Add(time.Minute); len(stuck.Requests()) == 0 && time.Now().Before(deadline); {
			time.Sleep(20 * time.Millisecond)
		}
		channelWants(t, sh(`echo "Stop the refactor. Reproduce the failing test first. `+redirected.Marker+`" |
			trellis channel interrupt architecture-review --as main --to reviewer --stdin`+waitForAnswer+`
			trellis channel messages architecture-review --kind turn_finished --raw`), "REDIRECTED", `"outcome":"aborted"`)
		channelWants(t, redirected.Opening(), "Pressure-test the MVP boundary")

		resumed := p.Script(client, harness.Say("RESUMED"))
		p.WriteFile("news.md", "NEW-CONTEXT\n")
		channelWants(t, sh(`trellis channel kill architecture-review --as reviewer
			trellis channel spawn architecture-review --provider `+client.Name+` --as reviewer --file news.md \
				--resume "$(cat ~/.trellis/channels/*/architecture-review/reviewer.session-id)"
			trellis channel send architecture-review --as main --to reviewer --wait "Go on. `+resumed.Marker+`"`), "RESUMED")
		channelWants(t, resumed.Opening(), "Pressure-test the MVP boundary", "NEW-CONTEXT")
	}, harness.Claude, harness.Codex, harness.OpenCode, harness.Kilo, harness.Copilot, harness.Gemini)
}

// Nobody has trusted this project, so Codex only reads, and stays untrusting.
func TestChannelParallelReview(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, harness.Claude, channelProject)
	p.Admit(harness.Codex)
	p.Admit(harness.OpenCode)
	claude := p.Script(harness.Claude, harness.Shell("./build allowed"), harness.Shell("sh build unlisted"), harness.Write("../outside", "x\n"))
	codex := p.Script(harness.Codex, harness.Write("by-codex", "x\n"))
	acp := p.Script(harness.OpenCode, harness.Write("../outside", "x\n"), harness.Shell("sh build unlisted"))
	told := p.Script(harness.Codex, harness.Write("when-told", "x\n"))
	out := channelShell(t, p)(`trellis channel create design-review --by main --ephemeral
		trellis channel spawn design-review --provider claude --as reviewer-claude --timeout 15m
		trellis channel spawn design-review --provider codex --as reviewer-codex --timeout 15m 2>&1
		trellis channel spawn design-review --provider opencode --as reviewer-acp --timeout 15m
		echo "Review correctness. ` + claude.Marker + `" | trellis channel send design-review --as main --to reviewer-claude --stdin
		echo "Challenge the design. ` + codex.Marker + `" | trellis channel send design-review --as main --to reviewer-codex --stdin
		echo "Review the tests. ` + acp.Marker + `" | trellis channel send design-review --as main --to reviewer-acp --stdin
		trellis channel wait design-review --as main --from reviewer-claude,reviewer-codex,reviewer-acp --kind turn_finished --all --timeout 15m
		trellis channel run --provider codex --sandbox workspace-write --message "` + told.Marker + `"`)
	if finished := strings.Count(out, `"outcome":"done"`); finished != 3 {
		t.Errorf("%d turns finished:\n%s", finished, out)
	}
	channelWants(t, out, "read-only, as Codex does not trust this project")
	channelFiles(t, p, map[string]bool{"allowed": true, "unlisted": false, "../outside": false, "by-codex": false, "when-told": true})
	if config, _ := os.ReadFile(filepath.Join(p.Home, ".codex", "config.toml")); strings.Contains(string(config), "trust_level") {
		t.Errorf("a worker made Codex trust the project:\n%s", config)
	}
}

func TestChannelWorkerKeepsItsAgentsTools(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, channelProject)
		p.Trust()
		read := harness.Read("build")
		turn := p.Script(client, read, harness.Write("written", "x\n"), harness.Shell("./build built"), harness.Say("Edited."))
		channelShell(t, p)(`trellis channel run --agent editor --provider ` + client.Name + ` --message "` + turn.Marker + `"`)
		channelWants(t, turn.Opening(), "EDITOR-ROLE")
		channelWants(t, turn.Result(read), "touch")
		channelFiles(t, p, map[string]bool{"written": true, "built": false})
	}, harness.Claude, harness.Codex, harness.OpenCode, harness.Copilot)
}

func TestChannelWorkerIsHeldToDenyRules(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, channelProject+`
-- .trellis/config.yaml --
platforms: [`+client.Name+`]
-- .trellis/permissions.yaml --
allow: ["Bash(./build:*)"]
ask: ["Bash(./build asked:*)"]
deny: ["Bash(./build denied:*)", "Read(./secret.txt)", "Edit(/locked/**)"]
-- secret.txt --
SECRET-TEXT
-- locked/keep --
`)
		p.Trellis("generate")
		p.Trust()
		sandboxes := []string{"workspace-write", "danger-full-access"}
		if client == harness.Claude {
			sandboxes = sandboxes[:1] // it refuses the other to root
		}
		for _, sandbox := range sandboxes {
			read := harness.Read("secret.txt")
			turn := p.Script(
				client,
				read,
				harness.Write("locked/new", "x\n"),
				harness.Shell("./build "+sandbox),
				harness.Shell("./build denied"),
				harness.Shell("./build asked"),
				harness.Say("Tried."),
			)
			// Some clients end a turn at a refusal, and then there is no answer.
			channelShell(t, p)(`trellis channel run --provider ` + client.Name + ` --sandbox ` + sandbox + ` --message "` + turn.Marker + `" || true`)
			if strings.Contains(turn.Result(read), "SECRET-TEXT") {
				t.Errorf("a %s worker read a denied file", sandbox)
			}
			channelFiles(t, p, map[string]bool{sandbox: true, "denied": false, "asked": false, "locked/new": false})
		}
	}, harness.Claude, harness.Codex, harness.OpenCode, harness.Kilo, harness.Copilot)
}

// Claude's own list of tools has no place for a scope or for MCP tools.
func TestChannelWorkerKeepsScopesAndMCPLimits(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, harness.Claude, channelProject+`
-- .trellis/agents/scoped.md --
---
description: Builds one thing.
tools: Bash(./build one), Write(docs/**), mcp__other
---
Build.
-- .trellis/permissions.yaml --
allow: ["Bash(./build:*)", mcp__demo]
-- .mcp.json --
{"mcpServers": {"demo": {"command": "mcpserver"}}}
`)
	mcp := harness.MCP(harness.MCPServer, "ping")
	turn := p.Script(
		harness.Claude,
		harness.Shell("./build one"),
		harness.Shell("./build two"),
		harness.Write("docs/a.md", "x\n"),
		harness.Write("a.md", "x\n"),
		mcp,
	)
	channelShell(t, p)(`trellis channel run --agent scoped --provider claude --message "` + turn.Marker + `"`)
	channelFiles(t, p, map[string]bool{"one": true, "two": false, "docs/a.md": true, "a.md": false})
	channelWants(t, turn.Result(mcp), "beyond the tools of your role")
}

func TestChannelWorkerIsHeldToGuardrails(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, channelProject+`
-- .trellis/config.yaml --
platforms: [`+client.Name+`]
-- .trellis/permissions.yaml --
allow: ["Bash(touch:*)"]
-- .trellis/guard/action.build.yaml --
checkpoints:
  - {name: never-green, before: touch, run: "false"}
`)
		p.Trellis("generate")
		p.Trust()
		touch := harness.Shell("touch guarded")
		turn := p.Script(client, touch)
		channelShell(t, p)(`trellis channel run --provider ` + client.Name + ` --message "` + turn.Marker + `"`)
		channelWants(t, turn.Result(touch), "never-green")
		channelFiles(t, p, map[string]bool{"guarded": false})
	}, harness.Claude, harness.Codex, harness.OpenCode, harness.Kilo, harness.Copilot)
}

func TestChannelSpawnFailsWithTheCause(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, harness.Claude, channelProject)
	p.Admit(harness.Codex)
	p.Trust()
	const unknown = " --resume 01a2d4fc-4383-7533-9879-c71e9ce0e172"
	channelWants(t, channelShell(t, p)(`exec 2>&1
		trellis channel create x
		! trellis channel spawn x --provider claude`+unknown+`
		! trellis channel spawn x --provider codex`+unknown),
		"claude did not start: No conversation found", "codex did not start: thread/resume")
}

// Codex saves an allow rule whenever its user says "always", and runs such a
// command outside an ordinary sandbox.
func TestChannelReadOnlyHoldsAgainstAllowRules(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, channelProject)
		sh := channelShell(t, p)
		sh(`sed -i '1i sandbox_mode = "danger-full-access"' ~/.codex/config.toml
			mkdir ~/.codex/rules
			echo 'prefix_rule(pattern = [["./build", "touch"]], decision = "allow")' >~/.codex/rules/default.rules
			trellis channel create x`)
		life := func(flags, file string) {
			read := harness.Read("build")
			turn := p.Script(client, read, harness.Shell("./build "+file), harness.Shell("touch "+file), harness.Write(file, "x\n"), harness.Say("Done."))
			sh(`trellis channel spawn x --provider codex --as w ` + flags + `
				trellis channel send x --as main --to w --wait "` + turn.Marker + `"
				trellis channel kill x --as w`)
			channelWants(t, turn.Result(read), "touch")
		}
		const resume = ` --resume "$(cat ~/.trellis/channels/*/x/w.session-id)"`
		life("", "by-default")
		life("--sandbox workspace-write"+resume, "when-told")
		life("--sandbox read-only"+resume, "resumed")
		channelFiles(t, p, map[string]bool{"by-default": false, "when-told": true, "resumed": false})
		if config := sh("cat ~/.codex/config.toml"); strings.Contains(config, "trust_level") {
			t.Errorf("a worker made Codex trust the project:\n%s", config)
		}
	}, harness.Codex, harness.CodexScripted)
}

// Claude refuses this sandbox to root, which the tests are in their namespace.
func TestChannelFullAccessLeavesTheProject(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := harness.NewProject(t, client, channelProject)
		p.Trust()
		turn := p.Script(client, harness.Shell("sh build ../outside"))
		channelShell(t, p)(`trellis channel run --provider ` + client.Name + ` --sandbox danger-full-access --message "` + turn.Marker + `"`)
		channelFiles(t, p, map[string]bool{"../outside": true})
	}, harness.Codex, harness.OpenCode)
}
