//go:build conformance && linux

package harness

import (
	"path/filepath"
	"strings"

	"github.com/trellis-gen/trellis-gen/conformance/mock"
)

// Cline is the Cline CLI. Its hooks come from the generated plugin.
var Cline = &Client{
	Name: "cline", Command: "cline", Version: "3.0.76",
	npm: "@cline/cli-linux-x64", program: "@cline/cli-linux-x64/bin/cline",
	configure: func(p *Project) {
		// By default it leaves a daemon running, on a port that all tests would share.
		p.Setenv("CLINE_NO_AUTO_UPDATE=1", "CLINE_SESSION_BACKEND_MODE=local")
		p.Setenv("CLINE_PROVIDER=openai-compatible", "CLINE_API_KEY=dummy", "CLINE_MODEL=mock") // for ACP
		p.Exec("cline", "auth", "-p", "openai-compatible", "-k", "dummy", "-m", "mock", "-b", p.url+"/v1")
	},
	launch: func(prompt string, resume bool) []string {
		if resume {
			return []string{"--auto-approve", "true", "--acp"}
		}
		// Without --act it offers no agents, and goes on until the model calls submit_and_exit.
		return []string{"--auto-approve", "true", "--act", "--retries", "100", prompt + " "}
	},
	converse: func(cline *pipes, prompt string, resume bool) error {
		if !resume {
			return nil
		}
		// With --id it wants a terminal. A session's name starts with its time, and a sub-agent's has its parent's.
		sessions, err := filepath.Glob(filepath.Join(cline.project.Home, ".cline/data/sessions/*"))
		if err != nil {
			return err
		}
		latest, _, _ := strings.Cut(filepath.Base(sessions[len(sessions)-1]), "__")
		return promptOverACP(cline, prompt, latest)
	},
	tools: vocabulary{
		read: func(path string) mock.Reply { return call("read_files", Input{"files": []Input{{"path": path}}}) },
		write: func(path, content string) mock.Reply {
			return call("editor", Input{"path": path, "new_text": content})
		},
		edit: func(path, old, replacement string) mock.Reply {
			return call("editor", Input{"path": path, "old_text": old, "new_text": replacement})
		},
		shell: func(command string) mock.Reply { return call("run_commands", Input{"commands": []string{command}}) },
		mcp:   func(server, tool string, input Input) []mock.Reply { return only(server+"__"+tool, input) },
		agent: func(name, prompt string) []mock.Reply {
			return only("subagent_"+strings.ReplaceAll(name, "-", "_"), Input{"prompt": prompt})
		},
	},
}

// AddUsersServer gives Cline the test server, with one variable, in the user's own settings.
func (p *Project) AddUsersServer(variable, value string) {
	server := Input{"command": "mcpserver", "env": Input{variable: value}}
	p.writeHomeJSON(".cline/data/settings/cline_mcp_settings.json", Input{"mcpServers": Input{MCPServer: server}})
}
