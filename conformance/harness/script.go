//go:build conformance && linux

package harness

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/trellis-gen/trellis-gen/conformance/mock"
)

// A script is the model's side of one conversation. Its place is read from the
// history in each request, so a request that a client repeats does no harm.
type script struct {
	project  *Project
	client   *Client
	id       int
	replies  []mock.Reply
	spans    map[*Step][2]int // the replies that each step became
	gates    map[int]<-chan struct{}
	children map[*Step]*Conversation

	requests []*mock.Request // guarded by project.mutex
	// next is the script's place once the model has said that its context is full, since the history no longer tells.
	next atomic.Int64
}

// Script readies a conversation that something other than Run starts, such as
// a channel's worker. The model follows it once a prompt holds its Marker.
func (p *Project) Script(client *Client, steps ...*Step) *Conversation {
	s := &script{
		project: p, client: client,
		spans: map[*Step][2]int{}, gates: map[int]<-chan struct{}{}, children: map[*Step]*Conversation{},
	}
	for _, step := range steps {
		replies := step.spell(s, client.tools)
		s.spans[step] = [2]int{len(s.replies), len(s.replies) + len(replies)}
		s.replies = append(s.replies, replies...)
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	s.id = len(p.conversations)
	conversation := &Conversation{Marker: fmt.Sprintf("(script %d)", s.id), script: s}
	p.conversations = append(p.conversations, conversation)
	return conversation
}

// answer is the model.
func (p *Project) answer(request *mock.Request) mock.Reply {
	s, turn := p.record(request)
	if s == nil {
		return mock.Reply{ID: "aside", Text: "Done."}
	}
	if gate, ok := s.gates[turn]; ok {
		select {
		case <-gate:
		case <-p.t.Context().Done():
		}
	}
	reply := mock.Reply{Text: "Done."}
	if turn = s.placeAfterCompaction(request, turn); turn < len(s.replies) {
		if reply = s.replies[turn]; reply.Used > 0 {
			s.next.Store(int64(turn) + 1)
		}
	}
	if reply.Tool == "" && findTool(request, "complete_task") != nil {
		reply = call("complete_task", Input{"result": reply.Text}) // Gemini's sub-agents end no other way.
	}
	if input, ok := reply.Input.(fromLastResult); ok {
		reply.Input = input(join(s.after(request, turn-1, turn), mock.ToolReply))
	}
	if tool := findTool(request, reply.Tool); tool != nil && reply.Namespace == "" {
		reply.Namespace = tool.Namespace
	}
	reply.ID = fmt.Sprintf("call_%d_%d", s.id, turn)
	return reply
}

// record files a request under its script, and says which reply it asks for.
// The script is nil for a client's asides, such as a request for a title.
func (p *Project) record(request *mock.Request) (*script, int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	conversation := p.marked(request)
	if conversation == nil && len(request.Tools) > 0 {
		conversation = p.running
	}
	if conversation == nil {
		return nil, 0
	}
	s := conversation.script
	s.requests = append(s.requests, request)
	return s, max(0, turns(request)-turns(s.requests[0]))
}

// marked returns the conversation whose marker the user wrote last.
func (p *Project) marked(request *mock.Request) *Conversation {
	prompts := join(request.Messages, mock.User)
	var latest *Conversation
	position := -1
	for _, conversation := range p.conversations {
		if at := strings.LastIndex(prompts, conversation.Marker); at > position {
			latest, position = conversation, at
		}
	}
	return latest
}

// after returns what the client added in answer to the script's replies from
// first up to, but not including, end.
func (s *script) after(request *mock.Request, first, end int) []mock.Message {
	s.project.mutex.Lock()
	turn := -1 - turns(s.requests[0])
	s.project.mutex.Unlock()
	var messages []mock.Message
	for _, message := range request.Messages {
		if message.Role == mock.Assistant {
			turn++
		} else if first <= turn && turn < end {
			messages = append(messages, message)
		}
	}
	return messages
}

func turns(request *mock.Request) int {
	count := 0
	for _, message := range request.Messages {
		if message.Role == mock.Assistant {
			count++
		}
	}
	return count
}

func findTool(request *mock.Request, name string) *mock.Tool {
	for _, tool := range request.Tools {
		if tool.Name == name {
			return &tool
		}
	}
	return nil
}

// join returns the text of the messages with one of the roles, or of all when none is given.
func join(messages []mock.Message, roles ...mock.Role) string {
	var texts []string
	for _, message := range messages {
		if len(roles) == 0 || slices.Contains(roles, message.Role) {
			texts = append(texts, message.Text)
		}
	}
	return strings.Join(texts, "\n")
}
