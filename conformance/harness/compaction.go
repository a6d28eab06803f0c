//go:build conformance && linux

package harness

import (
	"strings"

	"github.com/trellis-gen/trellis-gen/conformance/mock"
)

// FillContext runs a command with a reply that says that the context is full, so that the client
// compacts the conversation. For the steps after it, ask the Conversation for its Text, and not for a Result.
func FillContext() *Step {
	return step(func(_ *script, tools vocabulary) mock.Reply {
		reply := tools.shell("true")
		reply.Used = 990_000
		return reply
	})
}

// placeAfterCompaction returns the reply that a request asks for. A request for a summary is past the script's end.
func (s *script) placeAfterCompaction(request *mock.Request, turn int) int {
	if s.next.Load() == 0 {
		return turn
	}
	last := strings.ToLower(request.Messages[len(request.Messages)-1].Text)
	if len(request.Tools) == 0 || strings.Contains(last, "summary") && !strings.Contains(last, "done.") {
		return len(s.replies)
	}
	return int(s.next.Add(1)) - 1
}
