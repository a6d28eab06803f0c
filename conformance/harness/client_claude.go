//go:build conformance && linux

package harness

import (
	"os"
	"path/filepath"

	"github.com/trellis-gen/trellis-gen/conformance/mock"
)

// Claude is Claude Code.
var Claude = &Client{
	Name: "claude", Command: "claude", Version: "2.1.358",
	npm: "@anthropic-ai/claude-code", program: "@anthropic-ai/claude-code-linux-x64/claude",
	configure: func(p *Project) {
		p.Setenv("ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL="+p.url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			"CLAUDE_CODE_MCP_STARTUP_WAIT_MS=60000")
	},
	trust: func(p *Project) {
		p.writeHomeJSON(".claude.json", Input{"projects": Input{p.Dir: Input{"hasTrustDialogAccepted": true}}})
	},
	launch: func(prompt string, resume bool) []string {
		return with(
			[]string{"-p", prompt, "--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read,Grep,mcp__" + MCPServer},
			resume,
			"--continue",
		)
	},
	tools: claudeTools(func(server, tool string, input Input) []mock.Reply { return only("mcp__"+server+"__"+tool, input) }),
}

// CodeBuddy is CodeBuddy Code, which has Claude's tools.
var CodeBuddy = &Client{
	Name: "codebuddy", Command: "codebuddy", Version: "2.192.0",
	npm: "@tencent-ai/codebuddy-code", program: ".bin/codebuddy",
	configure: func(p *Project) {
		p.writeHomeJSON(".codebuddy/models.json", Input{"models": []Input{{
			"id": "mock", "name": "mock", "apiKey": "dummy", "url": p.url + "/v1/chat/completions",
			"maxInputTokens": 200000, "maxOutputTokens": 4096, "supportsToolCall": true,
		}}})
	},
	trust: func(p *Project) {
		p.writeHomeJSON(".codebuddy/settings.json", Input{"trustAll": true})
		// With the cache of an earlier run, a headless CodeBuddy expands no command.
		p.must(os.RemoveAll(filepath.Join(p.Home, ".codebuddy", "local_storage")))
	},
	launch: func(prompt string, resume bool) []string {
		return with(
			[]string{"--model", "mock", "-y", "--settings", `{"enableAllProjectMcpServers":true}`, "-p", prompt},
			resume,
			"--continue",
		)
	},
	tools: claudeTools(func(server, tool string, input Input) []mock.Reply {
		name := "mcp__" + server + "__" + tool
		return []mock.Reply{
			call("WaitForMcpServers", Input{}),
			call("ToolSearch", Input{"tool_names": []string{name}}),
			call("DeferExecuteTool", Input{"toolName": name, "params": input}),
		}
	}),
}

// Qoder needs a login for any conversation, so only its listing commands run.
var Qoder = &Client{
	Name: "qoder", Command: "qodercli", Version: "1.1.112",
	npm: "@qoder-ai/qodercli", program: ".bin/qodercli",
	configure: func(*Project) {},
}

func claudeTools(mcp func(server, tool string, input Input) []mock.Reply) vocabulary {
	return vocabulary{
		read: func(path string) mock.Reply { return call("Read", Input{"file_path": path}) },
		write: func(path, content string) mock.Reply {
			return call("Write", Input{"file_path": path, "content": content})
		},
		edit: func(path, old, replacement string) mock.Reply {
			return call("Edit", Input{"file_path": path, "old_string": old, "new_string": replacement})
		},
		shell: func(command string) mock.Reply { return call("Bash", Input{"command": command}) },
		grep: func(pattern, glob string) mock.Reply {
			return call("Grep", Input{"pattern": pattern, "glob": glob, "output_mode": "content"})
		},
		mcp:   mcp,
		agent: launchLikeClaude("Agent"),
	}
}

func launchLikeClaude(tool string) func(name, prompt string) []mock.Reply {
	return func(name, prompt string) []mock.Reply {
		return only(tool, Input{"description": "Delegate", "subagent_type": name, "prompt": prompt, "run_in_background": false})
	}
}
