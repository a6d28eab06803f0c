//go:build conformance && linux

package harness

import (
	"cmp"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/mock"
)

// Client is a pinned release of a real client, and the way to drive it.
type Client struct {
	Name    string // the platform's name
	Command string // the program's name on PATH
	Version string

	label   string // tells apart two ways to run one client
	npm     string // the maker's package
	program string // the executable, below node_modules

	// configure points the client at the mock, in the project's home and environment.
	configure func(p *Project)
	// trust takes the steps that a user takes before the client loads the project's files.
	trust func(p *Project)
	// hooksByUser is set for a client that runs only a user's own hooks, so that the user needs a personal source.
	hooksByUser bool
	// launch gives the arguments of one headless turn.
	launch func(prompt string, resume bool) []string
	// converse, where set, holds the turn over the client's standard streams.
	converse func(session *pipes, prompt string, resume bool) error
	tools    vocabulary
}

// A vocabulary spells each neutral step as a client's own tool calls.
type vocabulary struct {
	read  func(path string) mock.Reply
	write func(path, content string) mock.Reply
	edit  func(path, old, replacement string) mock.Reply
	shell func(command string) mock.Reply
	mcp   func(server, tool string, input Input) []mock.Reply
	grep  func(pattern, glob string) mock.Reply // nil for a client that searches through its shell
	agent func(name, prompt string) []mock.Reply
}

// Clients returns every client that can hold a conversation without a login.
func Clients() []*Client {
	return []*Client{Claude, Codex, OpenCode, Gemini, Copilot, Pi, CodeBuddy, Droid, Kilo, Qwen, Cline, Kimi}
}

// Each runs test as a parallel subtest for each of the clients, or for all
// that Clients returns when none is given.
func Each(t *testing.T, test func(t *testing.T, client *Client), clients ...*Client) {
	t.Helper()
	t.Parallel()
	if len(clients) == 0 {
		clients = Clients()
	}
	for _, client := range clients {
		t.Run(cmp.Or(client.label, client.Name), func(t *testing.T) {
			t.Parallel()
			test(t, client)
		})
	}
}

// Input is the arguments of a tool call.
type Input = map[string]any

func call(tool string, input any) mock.Reply {
	return mock.Reply{Tool: tool, Input: input}
}

func only(tool string, input any) []mock.Reply {
	return []mock.Reply{call(tool, input)}
}

// with returns args, followed by extra when wanted.
func with(args []string, wanted bool, extra ...string) []string {
	if wanted {
		return append(args, extra...)
	}
	return args
}
