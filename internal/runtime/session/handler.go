package session

import (
	"os"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
)

// Handler passes a conversation's identity on to the commands that it runs.
// It never has anything to say to the client.
var Handler = hook.Handler{Name: "session", Handle: handle}

func handle(event *hook.Event) (hook.Reply, error) {
	key := ForHook(event.Platform.Name, event.Session)
	if key == Terminal || override() != "" {
		return hook.Reply{}, nil
	}
	switch {
	case event.Name == hook.SessionStart:
		return hook.Reply{}, recordNesting(event, key)
	case event.Name == hook.UserPromptSubmit:
		dropTickets(event.Root, key)
	case event.Name == hook.PreToolUse && event.Tool != nil && len(event.Platform.Session.Variables) == 0:
		return hook.Reply{}, leaveTickets(event, key)
	}
	return hook.Reply{}, nil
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
