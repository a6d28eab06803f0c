//go:build conformance && linux

package harness

import (
	"fmt"

	"github.com/trellis-gen/trellis-gen/conformance/mock"
)

const kimiConfig = `default_model = "mock"
telemetry = false

[providers.mock]
type = "openai"
base_url = "%s/v1"
api_key = "dummy"

[models.mock]
provider = "mock"
model = "mock"
max_context_size = 200000
`

// Kimi is Kimi Code.
var Kimi = &Client{
	Name: "kimi", Command: "kimi", Version: "2.11.1",
	npm: "@moonshot-ai/kimi-code", program: ".bin/kimi",
	configure: func(p *Project) { p.writeHome(".kimi-code/config.toml", fmt.Sprintf(kimiConfig, p.url)) },
	trust: func(p *Project) {
		// Kimi gives the record its own name when it finds it.
		p.writeHomeJSON(".kimi-code/workspace-trust/project", Input{"root": p.Dir, "trustedAt": 1})
	},
	hooksByUser: true,
	launch: func(prompt string, resume bool) []string {
		if isSlashCommand(prompt) {
			return []string{"acp"}
		}
		return with([]string{"-p", prompt}, resume, "--continue")
	},
	converse: overACPIfCommand,
	tools: vocabulary{
		read:  func(path string) mock.Reply { return call("Read", Input{"path": path}) },
		write: func(path, content string) mock.Reply { return call("Write", Input{"path": path, "content": content}) },
		edit: func(path, old, replacement string) mock.Reply {
			return call("Edit", Input{"path": path, "old_string": old, "new_string": replacement})
		},
		shell: func(command string) mock.Reply { return call("Bash", Input{"command": command}) },
		grep: func(pattern, glob string) mock.Reply {
			return call("Grep", Input{"pattern": pattern, "glob": glob, "output_mode": "content"})
		},
		mcp:   func(server, tool string, input Input) []mock.Reply { return only("mcp__"+server+"__"+tool, input) },
		agent: launchLikeClaude("Agent"),
	},
}
