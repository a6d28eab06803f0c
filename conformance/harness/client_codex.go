//go:build conformance && linux

package harness

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"

	"github.com/trellis-gen/trellis-gen/conformance/mock"
)

const codexConfig = `model = %q
model_provider = "mock"
analytics.enabled = false
features.plugins = false
features.apps = false
mcp_optional_startup_grace_ms = 60000
# The scratch home is below /tmp, and a real one is not writable.
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
wire_api = "responses"
env_key = "MOCK_API_KEY"
`

// Codex's tools depend on its model.
var (
	// Codex has a model that calls its tools directly.
	Codex = codexClient("codex", "gpt-5.5", vocabulary{
		mcp: func(server, tool string, input Input) []mock.Reply {
			return []mock.Reply{codexSearch(server + " " + tool), {Namespace: "mcp__" + server, Tool: tool, Input: input}}
		},
		agent: func(name, prompt string) []mock.Reply {
			return []mock.Reply{
				codexSearch("spawn_agent wait_agent"),
				call("spawn_agent", Input{"agent_type": name, "message": prompt}),
				call("wait_agent", fromLastResult(func(spawned string) any {
					return Input{"targets": []string{jsonField(spawned, "agent_id")}, "timeout_ms": patience.Milliseconds()}
				})),
			}
		},
	}, call)

	// CodexScripted has Codex's default model, which calls tools from JavaScript
	// and has the newer kind of sub-agent. Tests ask for it by name.
	CodexScripted = codexClient("codex-scripted", "gpt-6.3-astra", vocabulary{
		mcp: func(server, tool string, input Input) []mock.Reply {
			return []mock.Reply{codexScript("mcp__"+server+"__"+tool, input)}
		},
		agent: func(name, prompt string) []mock.Reply {
			task := fmt.Sprintf("task_%d", crc32.ChecksumIEEE([]byte(prompt))) // A name cannot be used twice.
			return []mock.Reply{
				call("spawn_agent", Input{"agent_type": name, "message": prompt, "task_name": task, "fork_turns": "none"}),
				call("wait_agent", Input{"timeout_ms": patience.Milliseconds()}),
			}
		},
	}, codexScript)
)

// codexClient completes tools with the shell and patches, called through invoke.
func codexClient(label, model string, tools vocabulary, invoke func(tool string, input any) mock.Reply) *Client {
	tools.shell = func(command string) mock.Reply {
		return invoke("exec_command", Input{"cmd": command, "login": false, "yield_time_ms": 30000})
	}
	tools.read = func(path string) mock.Reply { return tools.shell("cat " + path) }
	patch := func(change string) mock.Reply {
		return invoke("apply_patch", "*** Begin Patch\n"+change+"*** End Patch\n")
	}
	tools.write = func(path, content string) mock.Reply {
		return patch("*** Add File: " + path + "\n" + prefixLines("+", content))
	}
	tools.edit = func(path, old, replacement string) mock.Reply {
		return patch("*** Update File: " + path + "\n@@\n" + prefixLines("-", old) + prefixLines("+", replacement))
	}
	return &Client{
		Name: "codex", Command: "codex", Version: "0.177.4", label: label,
		npm: "@openai/codex", program: "@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex",
		configure: func(p *Project) {
			p.Setenv("MOCK_API_KEY=dummy")
			p.writeHome(".codex/config.toml", fmt.Sprintf(codexConfig, model, p.url))
		},
		trust: func(p *Project) { trustCodex(p, fmt.Sprintf(codexConfig, model, p.url)) },
		launch: func(prompt string, resume bool) []string {
			return append(with([]string{"exec", "--sandbox", "workspace-write"}, resume, "resume", "--last"), prompt)
		},
		tools: tools,
	}
}

func codexScript(tool string, input any) mock.Reply {
	return call("exec", fmt.Sprintf("text(await tools.%s(%s));", tool, encode(input)))
}

// codexSearch loads tools that Codex leaves out until the model looks for them.
func codexSearch(query string) mock.Reply {
	return call("tool_search", Input{"query": query})
}

func prefixLines(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+prefix) + "\n"
}

// trustCodex trusts the project and then each of its hooks, by the hash that
// Codex itself reports, as its /hooks screen does.
func trustCodex(p *Project, config string) {
	config += fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", p.Dir)
	p.writeHome(".codex/config.toml", config)
	if _, err := os.Stat(filepath.Join(p.Dir, ".codex", "hooks.json")); err == nil {
		trustCodexHooks(p, config)
	}
}

func trustCodexHooks(p *Project, config string) {
	var listed struct {
		Result struct {
			Data []struct {
				Hooks []struct{ Key, CurrentHash string }
			}
		}
	}
	output, err := p.talk([]string{"codex", "app-server"}, func(server *pipes) error {
		server.send(Input{"id": 1, "method": "initialize", "params": Input{"clientInfo": Input{"name": "conformance", "version": "1"}}})
		server.send(Input{"method": "initialized"})
		server.send(Input{"id": 2, "method": "hooks/list", "params": Input{"cwds": []string{p.Dir}}})
		return server.await(`{"id":2,`, &listed)
	})
	if err != nil {
		p.t.Fatalf("list Codex's hooks: %v\n%s", err, output)
	}
	for _, folder := range listed.Result.Data {
		for _, hook := range folder.Hooks {
			config += fmt.Sprintf("\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash)
		}
	}
	p.writeHome(".codex/config.toml", config)
}
