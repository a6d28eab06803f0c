//go:build conformance && linux

package harness

import (
	"strings"

	"github.com/trellis-gen/trellis-gen/conformance/mock"
)

// Copilot is the GitHub Copilot CLI.
var Copilot = &Client{
	Name: "copilot", Command: "copilot", Version: "1.0.102",
	npm: "@github/copilot", program: "@github/copilot-linux-x64/copilot",
	configure: func(p *Project) {
		p.Setenv(
			"COPILOT_OFFLINE=true",
			"COPILOT_AUTO_UPDATE=false",
			"COPILOT_MODEL=mock",
			"COPILOT_CACHE_HOME="+workPath("cache", "copilot"),
			"COPILOT_PROVIDER_BASE_URL="+p.url+"/v1",
			"COPILOT_PROVIDER_API_KEY=dummy",
		)
	},
	trust: func(p *Project) {
		p.writeHomeJSON(".copilot/config.json", Input{"trustedFolders": []string{p.Dir}})
	},
	launch: func(prompt string, resume bool) []string {
		if isSlashCommand(prompt) {
			return []string{"--allow-all-tools", "--acp"}
		}
		return with([]string{"--allow-all-tools", "-p", prompt}, resume, "--continue")
	},
	converse: overACPIfCommand,
	tools: vocabulary{
		read: func(path string) mock.Reply { return call("view", Input{"path": path}) },
		write: func(path, content string) mock.Reply {
			return call("create", Input{"path": path, "file_text": content})
		},
		edit: func(path, old, replacement string) mock.Reply {
			return call("edit", Input{"path": path, "old_str": old, "new_str": replacement})
		},
		shell: func(command string) mock.Reply {
			return call("bash", Input{"command": command, "description": "Run"})
		},
		grep: func(pattern, glob string) mock.Reply {
			return call("grep", Input{"pattern": pattern, "glob": glob, "output_mode": "content"})
		},
		mcp: func(server, tool string, input Input) []mock.Reply { return only(server+"-"+tool, input) },
		agent: func(name, prompt string) []mock.Reply {
			return only("task", Input{"name": name, "description": "Delegate", "agent_type": name, "prompt": prompt, "mode": "sync"})
		},
	},
}

func isSlashCommand(prompt string) bool { return strings.HasPrefix(prompt, "/") }

// overACPIfCommand is for a client that, with -p, sends a command as it was typed.
func overACPIfCommand(agent *pipes, prompt string, _ bool) error {
	if !isSlashCommand(prompt) {
		return nil
	}
	return promptOverACP(agent, prompt, "")
}

// promptOverACP holds a turn in the session of that name, or in a new one.
func promptOverACP(agent *pipes, prompt, session string) error {
	var reply struct{ Result struct{ SessionID string } }
	request := func(method string, params Input) error {
		agent.send(Input{"jsonrpc": "2.0", "id": method, "method": method, "params": params})
		return agent.await(`"id":"`+method+`"`, &reply)
	}
	if err := request("initialize", Input{"protocolVersion": 1}); err != nil {
		return err
	}
	p := agent.project
	method, params := "session/new", Input{"cwd": p.Path(p.Folder), "mcpServers": []Input{}}
	if session != "" {
		method, params["sessionId"], reply.Result.SessionID = "session/load", session, session
	}
	if err := request(method, params); err != nil {
		return err
	}
	return request("session/prompt", Input{"sessionId": reply.Result.SessionID, "prompt": []Input{{"type": "text", "text": prompt}}})
}
