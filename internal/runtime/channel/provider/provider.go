// Package provider drives an AI client that runs as a worker: it sends prompts, reports
// progress, and answers the client's requests for approval. It has an adapter for each
// wire protocol, and the [worker] table of a platform.toml names the one to use.
package provider

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Options are what a conversation with a client needs to know.
type Options struct {
	Protocol string `json:"protocol"`
	Dir      string `json:"cwd"`
	Root     string `json:"root"` // the project's folder
	Model    string `json:"model,omitzero"`
	Resume   string `json:"resume,omitzero"`
	// PromptFile holds the system prompt, since arguments are visible to every user.
	PromptFile string `json:"promptFile"`
	Mode       string `json:"mode,omitzero"`
	// Untrusted is set where the user has not trusted the project in the client.
	Untrusted bool `json:"untrusted,omitzero"`
	// CommandInTitle is set for a client whose requests for approval give a shell
	// command only in their title.
	CommandInTitle bool `json:"commandInTitle,omitzero"`
	// Writable are the folders outside Dir that the worker's own trellis-gen commands write.
	Writable []string `json:"writable,omitzero"`
	Limits
}

func (o *Options) systemPrompt() (string, error) {
	prompt, err := os.ReadFile(o.PromptFile)
	return string(prompt), err
}

// A Session is one conversation with a client. One goroutine drives it: Open
// first, then the others as lines arrive and turns are due.
type Session interface {
	// Arguments follow the platform's command.
	Arguments() []string
	// Open returns once the client can take a turn.
	Open(ctx context.Context, conn *Conn, listener Listener) error
	// Prompt begins a turn, when none is open.
	Prompt(text string)
	// Interrupt asks the open turn to end. It may be repeated.
	Interrupt()
	// Receive takes a line of the client's output. A line that it does not understand is ignored.
	Receive(line []byte)
}

// A Listener hears what a worker does.
type Listener interface {
	// Identified gives the id that resumes the conversation.
	Identified(id string, isThread bool)
	Said(text string)
	Progressed(eventlog.Call)
	TurnEnded(Result)
}

func step(tool, input string) eventlog.Call {
	const longestInput = 400
	return eventlog.Call{Tool: tool, Input: text.Shorten(input, longestInput)}
}

// describe is the step of a call whose meaning is known.
func (o *Options) describe(tool, input string, a attempt) eventlog.Call {
	call := step(tool, input)
	if PowerOf(spec.Tool{Name: a.tool}) != Edit {
		return call
	}
	for _, path := range o.absolute(a.paths) {
		if rel, inside := fsx.Within(o.Dir, path); inside {
			path = rel
		}
		call.Edits = append(call.Edits, path)
	}
	return call
}

// A Result is how a turn ended.
type Result struct {
	Failure  string // empty for a turn that succeeded
	Duration time.Duration
	// CostUSD and Tokens are those of the conversation so far, where the client gives them.
	CostUSD float64
	Tokens  int64
	Rounds  int
}

// New returns a session for the protocol that the options name.
func New(options Options) (Session, error) {
	switch options.Protocol {
	case "stream-json":
		return newStreamJSON(options), nil
	case "app-server":
		return &appServer{Options: options}, nil
	case "acp":
		return &acp{Options: options}, nil
	}
	return nil, fmt.Errorf("unknown worker protocol %q", options.Protocol)
}

// object is a message that we send. What we receive is typed.
type object = map[string]any

func clientInfo() object { return object{"name": "trellis-gen", "version": "1"} }

// textParts is a turn's input as content blocks, leaving out empty texts.
func textParts(texts ...string) []object {
	var parts []object
	for _, text := range texts {
		if text != "" {
			parts = append(parts, object{"type": "text", "text": text})
		}
	}
	return parts
}
