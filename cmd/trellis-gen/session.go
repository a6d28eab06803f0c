package main

import (
	"os"

	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
)

// currentSession names the conversation that is running this command. Call it
// once in a run: it may use up a ticket.
func currentSession(root string) session.Key { return session.ForCommand(root, os.Args[1:]) }
