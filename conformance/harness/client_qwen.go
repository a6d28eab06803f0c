//go:build conformance && linux

package harness

import (
	"path/filepath"

	"github.com/trellis-gen/trellis-gen/conformance/mock"
)

// Qwen is Qwen Code.
var Qwen = &Client{
	Name: "qwen", Command: "qwen", Version: "0.24.4",
	npm: "@qwen-code/qwen-code", program: ".bin/qwen",
	configure: func(p *Project) {
		p.Setenv("OPENAI_API_KEY=dummy", "OPENAI_BASE_URL="+p.url+"/v1", "OPENAI_MODEL=mock",
			"QWEN_CODE_NO_RELAUNCH=true", "QWEN_CODE_LEGACY_MCP_BLOCKING=1")
		// It stops reading when the shell exits, so on a busy machine it would lose the output of a quick command.
		linger := filepath.Join(p.Home, "linger.sh")
		p.write(linger, "trap 'sleep 0.05' EXIT\n")
		p.Setenv("BASH_ENV=" + linger)
		p.writeHomeJSON(".qwen/settings.json", Input{
			"security": Input{"auth": Input{"selectedType": "openai"}},
			"privacy":  Input{"usageStatisticsEnabled": false},
			// Otherwise an agent of its own talks to the model after each turn.
			"memory": Input{"enableManagedAutoMemory": false},
		})
	},
	trust: func(p *Project) {
		if p.Exists(".qwen/settings.json") {
			p.Exec("qwen", "mcp", "approve", "--all")
		}
	},
	launch: func(prompt string, resume bool) []string {
		return with([]string{"--yolo", "-p", prompt}, resume, "--continue")
	},
	tools: vocabulary{
		read: func(path string) mock.Reply { return call("read_file", Input{"file_path": path}) },
		write: func(path, content string) mock.Reply {
			return call("write_file", Input{"file_path": path, "content": content})
		},
		edit: func(path, old, replacement string) mock.Reply {
			return call("edit", Input{"file_path": path, "old_string": old, "new_string": replacement})
		},
		shell: func(command string) mock.Reply { return call("run_shell_command", Input{"command": command}) },
		grep: func(pattern, glob string) mock.Reply {
			return call("grep_search", Input{"pattern": pattern, "glob": glob})
		},
		mcp: func(server, tool string, input Input) []mock.Reply {
			return only("tool_call", Input{"name": "mcp__" + server + "__" + tool, "arguments": input})
		},
		agent: launchLikeClaude("agent"),
	},
}
