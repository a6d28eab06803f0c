//go:build conformance && linux

package harness

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/trellis-gen/trellis-gen/conformance/mock"
)

// Gemini is the Gemini CLI.
var Gemini = &Client{
	Name: "gemini", Command: "gemini", Version: "0.72.0",
	npm: "@google/gemini-cli", program: ".bin/gemini",
	configure: func(p *Project) {
		p.Setenv("GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL="+p.url, "GEMINI_MODEL=gemini-2.5-pro", "GEMINI_CLI_NO_RELAUNCH=true")
		p.writeHomeJSON(".gemini/settings.json", Input{
			"security": Input{"auth": Input{"selectedType": "gemini-api-key"}},
			"privacy":  Input{"usageStatisticsEnabled": false},
		})
	},
	trust: trustGemini,
	launch: func(prompt string, resume bool) []string {
		return with([]string{"--approval-mode", "yolo", "-p", prompt}, resume, "--resume", "latest")
	},
	tools: vocabulary{
		read: func(path string) mock.Reply { return call("read_file", Input{"file_path": path}) },
		write: func(path, content string) mock.Reply {
			return call("write_file", Input{"file_path": path, "content": content})
		},
		edit: func(path, old, replacement string) mock.Reply {
			return call("replace", Input{"file_path": path, "old_string": old, "new_string": replacement, "instruction": "Replace"})
		},
		shell: func(command string) mock.Reply { return call("run_shell_command", Input{"command": command}) },
		grep: func(pattern, glob string) mock.Reply {
			return call("grep_search", Input{"pattern": pattern, "include_pattern": glob})
		},
		mcp: func(server, tool string, input Input) []mock.Reply { return only("mcp_"+server+"_"+tool, input) },
		agent: func(name, prompt string) []mock.Reply {
			return only("invoke_agent", Input{"agent_name": name, "prompt": prompt})
		},
	},
}

// trustGemini trusts the folder and acknowledges each agent as it is now.
func trustGemini(p *Project) {
	p.writeHomeJSON(".gemini/trustedFolders.json", Input{p.Dir: "TRUST_FOLDER"})
	agents, _ := fs.Glob(os.DirFS(p.Dir), ".gemini/agents/*.md") // The pattern is valid.
	hashes := Input{}
	for _, file := range agents {
		hashes[strings.TrimSuffix(path.Base(file), ".md")] = fmt.Sprintf("%x", sha256.Sum256([]byte(p.ReadFile(file))))
	}
	p.writeHomeJSON(".gemini/acknowledgments/agents.json", Input{p.Dir: hashes})
}
