//go:build conformance && linux

package harness

import (
	"cmp"
	"errors"

	"github.com/trellis-gen/trellis-gen/conformance/mock"
)

// Droid is Factory's client. Its sub-agents do not start without a login.
var Droid = &Client{
	Name: "droid", Command: "droid", Version: "0.225.2",
	npm: "@factory/cli-linux-x64", program: "@factory/cli-linux-x64/bin/droid",
	configure: func(p *Project) {
		p.writeHomeJSON(".factory/settings.json", Input{"cloudSessionSync": false, "blockOnMcpLoad": true, "customModels": []Input{{
			"model": "mock", "displayName": "mock", "apiKey": "dummy", "baseUrl": p.url + "/v1",
			"provider": "generic-chat-completion-api", "maxOutputTokens": 4096,
		}}})
	},
	launch: func(string, bool) []string {
		return []string{"exec", "--input-format", "stream-jsonrpc", "--output-format", "stream-jsonrpc"}
	},
	converse: converseWithDroid,
	tools: vocabulary{
		read: func(path string) mock.Reply { return call("Read", Input{"file_path": path}) },
		write: func(path, content string) mock.Reply {
			return call("Create", Input{"file_path": path, "content": content})
		},
		edit: func(path, old, replacement string) mock.Reply {
			return call("Edit", Input{"file_path": path, "old_str": old, "new_str": replacement})
		},
		shell: func(command string) mock.Reply {
			return call("Execute", Input{"command": command, "summary": "Run", "riskLevel": "low", "riskLevelReason": "A test"})
		},
		grep: func(pattern, glob string) mock.Reply {
			return call("Grep", Input{"pattern": pattern, "glob_pattern": glob, "output_mode": "content"})
		},
		mcp: func(server, tool string, input Input) []mock.Reply { return only(server+"___"+tool, input) },
		agent: func(name, prompt string) []mock.Reply {
			return only("Task", Input{"description": "Delegate", "subagent_type": name, "prompt": prompt, "await": true})
		},
	},
}

// converseWithDroid uses Droid's own protocol, since a plain headless run fires no prompt hooks.
func converseWithDroid(droid *pipes, prompt string, resume bool) error {
	p := droid.project
	var reply struct {
		Result struct{ SessionID string }
		Error  *struct{ Message string }
	}
	send := func(method string, params Input) {
		droid.send(Input{
			"jsonrpc": "2.0", "factoryApiVersion": "1.0.0", "type": "request",
			"id": method, "method": "droid." + method, "params": params,
		})
	}
	method, params := "initialize_session", Input{
		"machineId": "conformance", "cwd": p.Path(p.Folder), "modelId": "custom:mock", "autonomyLevel": "high", "blockOnMcpLoad": true,
	}
	if resume {
		method, params = "load_session", Input{"sessionId": p.session}
	}
	send(method, params)
	if err := droid.await(`"id":"`+method+`"`, &reply); err != nil {
		return err
	}
	if reply.Error != nil {
		return errors.New(reply.Error.Message)
	}
	p.session = cmp.Or(reply.Result.SessionID, p.session)
	send("add_user_message", Input{"text": prompt})
	return droid.await(`"agent_turn_completed"`, &reply)
}
