//go:build conformance && linux

package harness

import (
	"strings"

	"github.com/trellis-gen/trellis-gen/conformance/mock"
)

// OpenCode and Kilo, which is built on it.
var (
	OpenCode = openCodeClient("opencode", "opencode-ai", "1.19.5", "opencode-linux-x64/bin/opencode")
	Kilo     = openCodeClient("kilo", "@kilocode/cli-linux-x64", "7.7.9", "@kilocode/cli-linux-x64/bin/kilo")
)

func openCodeClient(name, npm, version, program string) *Client {
	return &Client{
		Name: name, Command: name, Version: version, npm: npm, program: program,
		configure: func(p *Project) { configureOpenCode(p, strings.ToUpper(name)) },
		launch:    launchOpenCode,
		tools: vocabulary{
			read: func(path string) mock.Reply { return call("read", Input{"filePath": path}) },
			write: func(path, content string) mock.Reply {
				return call("write", Input{"filePath": path, "content": content})
			},
			edit: func(path, old, replacement string) mock.Reply {
				return call("edit", Input{"filePath": path, "oldString": old, "newString": replacement})
			},
			shell: func(command string) mock.Reply {
				return call("bash", Input{"command": command, "description": "Run"})
			},
			grep: func(pattern, glob string) mock.Reply { return call("grep", Input{"pattern": pattern, "include": glob}) },
			mcp:  func(server, tool string, input Input) []mock.Reply { return only(server+"_"+tool, input) },
			agent: func(name, prompt string) []mock.Reply {
				return only("task", Input{"description": "Delegate", "subagent_type": name, "prompt": prompt})
			},
		},
	}
}

func configureOpenCode(p *Project, prefix string) {
	config := encode(Input{
		"snapshot": false, "model": "mock/mock", "small_model": "mock/mock", "enabled_providers": []string{"mock"},
		"provider": Input{"mock": Input{
			"npm":     "@ai-sdk/openai-compatible",
			"options": Input{"baseURL": p.url + "/v1", "apiKey": "dummy"},
			"models":  Input{"mock": Input{"limit": Input{"context": 200_000, "output": 32_000}}},
		}},
	})
	for _, setting := range []string{
		"DISABLE_AUTOUPDATE=1", "DISABLE_MODELS_FETCH=1", "DISABLE_LSP_DOWNLOAD=1",
		"TELEMETRY_LEVEL=off", "NO_DAEMON=1", "CONFIG_CONTENT=" + config,
	} {
		p.Setenv(prefix + "_" + setting)
	}
}

func launchOpenCode(prompt string, resume bool) []string {
	args := with([]string{"run", "--auto", "--title", "conformance"}, resume, "--continue")
	// A headless run takes a slash command as a flag, and quotes any argument that holds a space.
	words := strings.Split(prompt, " ")
	if command, ok := strings.CutPrefix(words[0], "/"); ok {
		return append(append(args, "--command", command), words[1:]...)
	}
	return append(args, words...)
}
