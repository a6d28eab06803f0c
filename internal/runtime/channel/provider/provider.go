// Package provider drives an AI client that runs as a worker: it sends prompts, reports
// progress, and answers the client's requests for approval. It has an adapter for each
// wire protocol, and the [worker] table of a platform.toml names the one to use.
package provider

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/text"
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
	Progressed(Progress)
	TurnEnded(Result)
}

// Progress is a step within a turn.
type Progress struct {
	Tool   string `json:"tool"`
	Input  string `json:"input_summary"`
	Status string `json:"status,omitzero"`
}

func step(tool, input string) Progress {
	const longestInput = 400
	return Progress{Tool: tool, Input: text.Shorten(input, longestInput)}
}

func refusal(tool, input string) Progress {
	refused := step(tool, input)
	refused.Status = "refused"
	return refused
}

// A Result is how a turn ended.
type Result struct {
	Failure  string // empty for a turn that succeeded
	Duration time.Duration
	CostUSD  float64
	Rounds   int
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
