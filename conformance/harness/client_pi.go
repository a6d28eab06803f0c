//go:build conformance && linux

package harness

import "github.com/trellis-gen/trellis-gen/conformance/mock"

// Pi is the Pi coding agent. Its subagent tool comes from the generated extension.
var Pi = &Client{
	Name: "pi", Command: "pi", Version: "1.11.0",
	npm: "@earendil-works/pi-coding-agent", program: ".bin/pi",
	configure: func(p *Project) {
		p.Setenv("PI_OFFLINE=1")
		p.writeHomeJSON(".pi/agent/settings.json", Input{"defaultProvider": "mock", "defaultModel": "mock"})
		p.writeHomeJSON(".pi/agent/models.json", Input{"providers": Input{"mock": Input{
			"baseUrl": p.url + "/v1", "api": "openai-completions", "apiKey": "dummy",
			"models": []Input{{"id": "mock"}, {"id": "other", "reasoning": true}},
		}}})
	},
	trust: func(p *Project) { p.writeHomeJSON(".pi/agent/trust.json", Input{p.Dir: true}) },
	launch: func(prompt string, resume bool) []string {
		return with([]string{"-p", prompt}, resume, "--continue")
	},
	tools: vocabulary{
		read: func(path string) mock.Reply { return call("read", Input{"path": path}) },
		write: func(path, content string) mock.Reply {
			return call("write", Input{"path": path, "content": content})
		},
		edit: func(path, old, replacement string) mock.Reply {
			return call("edit", Input{"path": path, "edits": []Input{{"oldText": old, "newText": replacement}}})
		},
		shell: func(command string) mock.Reply { return call("bash", Input{"command": command}) },
		grep:  func(pattern, glob string) mock.Reply { return call("grep", Input{"pattern": pattern, "glob": glob}) },
		mcp:   func(server, tool string, input Input) []mock.Reply { return only("mcp__"+server+"__"+tool, input) },
		agent: func(name, prompt string) []mock.Reply {
			return only("subagent", Input{"agent": name, "prompt": prompt})
		},
	},
}
