package session

import (
	"errors"
	"os"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
)

// Handler notes where a conversation is, and passes its identity on to the commands that it runs.
// It never has anything to say to the client.
var Handler = hook.Handler{Name: "session", Handle: handle}

func handle(event *hook.Event) (hook.Reply, error) {
	key := ForHook(event.Platform.Name, event.Session)
	if key == Terminal {
		return hook.Reply{}, nil
	}
	return hook.Reply{}, errors.Join(noteSeen(event.Root, key, event.InSubagent), passOn(event, key))
}

func passOn(event *hook.Event, key Key) error {
	switch {
	case override() != "":
	case event.Name == hook.SessionStart:
		return recordNesting(event, key)
	case event.Name == hook.UserPromptSubmit:
		dropTickets(event.Root, key)
	case event.Name == hook.PreToolUse && event.Tool != nil && len(event.Platform.Session.Variables) == 0:
		return leaveTickets(event, key)
	}
	return nil
}

// recordNesting notes the conversations whose variables this client inherited.
func recordNesting(event *hook.Event, key Key) error {
	outer := join(fromEnvironment(event.Root, event.Platform.Name))
	file := nestedFile(event.Root, key)
	if known, _ := os.ReadFile(file); string(known) == outer {
		return nil
	}
	return fsx.WriteFile(file, []byte(outer), 0o666)
}
