//go:build conformance && linux

package harness

import (
	"encoding/json"
	"strings"

	"github.com/trellis-gen/trellis-gen/conformance/mock"
)

// MCPServer is the name to give the test server in mcp.yaml, where its command
// is mcpserver. Clients are started with permission to call it.
const MCPServer = "demo"

// Step is one thing that the model does, in no client's words. The model takes
// each step whatever came of the last, and even when the tool was not offered.
// Keep a step in a variable to ask the Conversation what came of it.
type Step struct {
	spell func(s *script, tools vocabulary) []mock.Reply
}

func step(spell func(s *script, tools vocabulary) mock.Reply) *Step {
	return &Step{func(s *script, tools vocabulary) []mock.Reply { return []mock.Reply{spell(s, tools)} }}
}

// Say ends the model's turn with text. A script ends with "Done." by itself;
// steps after a Say are taken only if something makes the model go on.
func Say(text string) *Step {
	return step(func(*script, vocabulary) mock.Reply { return mock.Reply{Text: text} })
}

// Read reads a file. Every path is given from the project's root.
func Read(path string) *Step {
	return step(func(s *script, tools vocabulary) mock.Reply { return tools.read(s.project.Path(path)) })
}

// Write creates a file.
func Write(path, content string) *Step {
	return step(func(s *script, tools vocabulary) mock.Reply { return tools.write(s.project.Path(path), content) })
}

// Edit replaces whole lines of a file. Several clients want a Read of it first.
func Edit(path, old, replacement string) *Step {
	return step(func(s *script, tools vocabulary) mock.Reply {
		return tools.edit(s.project.Path(path), old, replacement)
	})
}

// Shell runs a command.
func Shell(command string) *Step {
	return step(func(_ *script, tools vocabulary) mock.Reply { return tools.shell(command) })
}

// MCP calls a tool of an MCP server, with no arguments.
func MCP(server, tool string) *Step { return MCPWith(server, tool, Input{}) }

// MCPWith is MCP with arguments.
func MCPWith(server, tool string, input Input) *Step {
	return &Step{func(_ *script, tools vocabulary) []mock.Reply { return tools.mcp(server, tool, input) }}
}

// Grep prints the lines that match, in the files that a glob names, with the client's search tool.
func Grep(pattern, glob string) *Step {
	return step(func(_ *script, tools vocabulary) mock.Reply {
		if tools.grep == nil {
			return tools.shell("grep -rn --include='" + glob + "' " + pattern + " .")
		}
		return tools.grep(pattern, glob)
	})
}

// Call calls a tool by one client's own name. The input is an Input, or a
// string for a tool that takes free text.
func Call(tool string, input any) *Step {
	return step(func(*script, vocabulary) mock.Reply { return call(tool, input) })
}

// Agent launches a sub-agent, which takes the steps, and waits for it.
func Agent(name string, steps ...*Step) *Step {
	launch := &Step{}
	launch.spell = func(s *script, tools vocabulary) []mock.Reply {
		child := s.project.Script(s.client, steps...)
		s.children[launch] = child
		return tools.agent(name, "Do your part. "+child.Marker)
	}
	return launch
}

// Await holds the model's next reply until release is closed.
func Await(release <-chan struct{}) *Step {
	return &Step{func(s *script, _ vocabulary) []mock.Reply {
		s.gates[len(s.replies)] = release
		return nil
	}}
}

// fromLastResult is a tool input that depends on the previous call's result.
type fromLastResult func(result string) any

// jsonField returns a string field of the JSON object that text starts with, or "".
func jsonField(text, name string) string {
	var fields Input
	_ = json.NewDecoder(strings.NewReader(text)).Decode(&fields)
	value, _ := fields[name].(string)
	return value
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // The harness encodes only its own literals.
	}
	return string(data)
}
