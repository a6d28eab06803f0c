package provider

import (
	"encoding/json"
	"strings"
)

// This file finds the commands that the app server's sandbox has stopped. The server reports
// nothing at all of one that is stopped in its first moments, so the model's own calls and their
// results, the "raw" items, are read too. It sends those for a new thread, but not a resumed one.

type rawItem struct {
	Type, Name, Arguments, Input string
	CallID                       string `json:"call_id"`
	Output                       json.RawMessage
}

// A rawCall is a command line, or a script that may run commands.
type rawCall struct {
	text     string
	isScript bool
}

func (s *appServer) hearRaw(item rawItem) {
	switch item.Type {
	case "function_call":
		if line := decode[struct{ Cmd string }]([]byte(item.Arguments)).Cmd; line != "" {
			s.unreported[item.CallID] = rawCall{text: line}
		}
	case "custom_tool_call":
		if item.Name == "exec" && strings.Contains(item.Input, "exec_command") {
			s.unreported[item.CallID] = rawCall{text: item.Input, isScript: true}
		}
	case "function_call_output", "custom_tool_call_output":
		if call, found := s.unreported[item.CallID]; found && stoppedBySandbox(string(item.Output)) {
			s.refusedBySandbox(call.text)
		}
		delete(s.unreported, item.CallID)
	}
}

func (s *appServer) refusedBySandbox(command string) {
	if advice, confined := map[Sandbox]string{ReadOnly: byReadOnly, WorkspaceWrite: bySandbox}[s.Sandbox]; confined {
		s.listener.Progressed(refused(step("shell", command), advice))
	}
}

// stoppedBySandbox goes by the system's words for a refused write or connection, since to the
// client such a command has merely failed.
func stoppedBySandbox(output string) bool {
	output = strings.ToLower(output)
	return strings.Contains(output, "read-only file system") || strings.Contains(output, "operation not permitted")
}
