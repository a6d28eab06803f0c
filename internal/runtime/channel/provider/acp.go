package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// acp is version 1 of the Agent Client Protocol.
type acp struct {
	Options
	rpc
	listener Listener

	sessionID string
	// briefing goes before the next turn's text: the protocol has no system prompt.
	briefing            string
	turnOpen, cancelled bool
	speech              strings.Builder // the chunks of the message under way
	calls               map[string]*acpCall
	costUSD             float64
}

const acpVersion = 1

func (s *acp) Arguments() []string { return nil }

type acpSession struct {
	SessionID     string
	ConfigOptions []struct{ ID, Category string }
}

func (s *acp) Open(ctx context.Context, conn *Conn, listener Listener) error {
	s.rpc, s.listener = rpc{conn: conn, version: "2.0", notified: s.hear, asked: s.decide}, listener
	method, err := s.initialize(ctx)
	if err != nil {
		return err
	}
	if s.briefing, err = s.systemPrompt(); err != nil {
		return err
	}
	params := object{"cwd": s.Dir, "mcpServers": []object{}}
	if s.Resume != "" {
		params["sessionId"] = s.Resume
	}
	session, err := call[acpSession](ctx, &s.rpc, method, params)
	if err != nil {
		return err
	}
	if s.sessionID = cmp.Or(session.SessionID, s.Resume); s.sessionID == "" {
		return errors.New(method + " named no session")
	}
	if err := s.configure(ctx, session); err != nil {
		return err
	}
	listener.Identified(s.sessionID, false)
	return nil
}

// initialize makes the handshake, and returns the method that opens the session.
func (s *acp) initialize(ctx context.Context) (method string, err error) {
	hello := object{"protocolVersion": acpVersion, "clientCapabilities": object{}, "clientInfo": clientInfo()}
	agent, err := call[struct {
		ProtocolVersion   int
		AgentCapabilities struct {
			LoadSession         bool
			SessionCapabilities struct{ Resume *struct{} }
		}
	}](ctx, &s.rpc, "initialize", hello)
	switch can := agent.AgentCapabilities; {
	case err != nil:
		return "", err
	case agent.ProtocolVersion != acpVersion:
		return "", fmt.Errorf("the client speaks version %d of the Agent Client Protocol, not %d",
			agent.ProtocolVersion, acpVersion)
	case s.Resume == "":
		return "session/new", nil
	case can.SessionCapabilities.Resume != nil:
		return "session/resume", nil
	case can.LoadSession:
		return "session/load", nil
	}
	return "", errors.New("the client cannot resume a session")
}

func (s *acp) configure(ctx context.Context, session acpSession) error {
	if s.Mode != "" {
		params := object{"sessionId": s.sessionID, "modeId": s.Mode}
		if _, err := call[struct{}](ctx, &s.rpc, "session/set_mode", params); err != nil {
			return err
		}
	}
	if s.Model == "" {
		return nil
	}
	for _, option := range session.ConfigOptions {
		if option.Category == "model" {
			params := object{"sessionId": s.sessionID, "configId": option.ID, "value": s.Model}
			_, err := call[struct{}](ctx, &s.rpc, "session/set_config_option", params)
			return err
		}
	}
	return errors.New("the client offers no choice of model")
}

func (s *acp) Prompt(text string) {
	s.turnOpen, s.cancelled, s.calls = true, false, map[string]*acpCall{}
	prompt := textParts(s.briefing, text)
	s.begin("session/prompt", object{"sessionId": s.sessionID, "prompt": prompt}, func(result []byte, err error) {
		s.flush()
		s.turnOpen = false
		var failure string
		if reason := decode[struct{ StopReason string }](result).StopReason; err != nil {
			failure = err.Error()
		} else if reason != "end_turn" {
			failure = "the turn stopped with " + reason
		}
		if s.cancelled {
			failure = "cancelled" // some clients report a cancelled turn as a normal end
		}
		if failure == "" {
			s.briefing = "" // after a failed turn it is sent again, since the client may have dropped it
		}
		s.listener.TurnEnded(Result{Failure: failure, CostUSD: s.costUSD})
	})
}

func (s *acp) Interrupt() {
	s.cancelled = true
	s.notify("session/cancel", object{"sessionId": s.sessionID})
}

func (s *acp) flush() {
	s.listener.Said(s.speech.String())
	s.speech.Reset()
}

// An acpCall is a tool call, as its updates have described it so far.
type acpCall struct {
	ToolCallID, Title, Kind, Status string
	RawInput                        json.RawMessage
	Locations, Content              []struct{ Path string }

	reported bool
}

// track merges an update into what is known of its call.
func (s *acp) track(update []byte) *acpCall {
	id := decode[struct{ ToolCallID string }](update).ToolCallID
	if s.calls[id] == nil {
		s.calls[id] = new(acpCall)
	}
	_ = json.Unmarshal(update, s.calls[id]) // a field of the wrong type keeps its old value
	return s.calls[id]
}

func (s *acp) hear(method string, params []byte) {
	notice := decode[struct {
		SessionID string
		Update    json.RawMessage
	}](params)
	// Outside a turn, updates replay the history of a loaded session.
	if method != "session/update" || !s.turnOpen || notice.SessionID != s.sessionID {
		return
	}
	update := decode[struct {
		SessionUpdate string
		Content       struct{ Text string }
		Cost          struct {
			Amount   float64
			Currency string
		}
	}](notice.Update)
	switch update.SessionUpdate {
	case "usage_update":
		if update.Cost.Currency == "USD" {
			s.costUSD = update.Cost.Amount
		}
	case "agent_message_chunk":
		s.speech.WriteString(update.Content.Text)
	case "tool_call", "tool_call_update":
		s.flush()
		// A pending call may not have its input yet.
		call := s.track(notice.Update)
		if !call.reported && call.Status != "pending" {
			call.reported = true
			s.listener.Progressed(s.describe(cmp.Or(call.Kind, "tool"), call.summary(), s.attempt(call)))
		}
	}
}

func (c *acpCall) summary() string {
	return cmp.Or(c.command(), strings.Join(c.paths(), " "), c.Title)
}

func (c *acpCall) command() string { return decode[struct{ Command string }](c.RawInput).Command }

func (c *acpCall) paths() []string {
	var paths []string
	for _, place := range slices.Concat(c.Locations, c.Content) {
		if place.Path != "" && !slices.Contains(paths, place.Path) {
			paths = append(paths, place.Path)
		}
	}
	return paths
}

func (s *acp) decide(method string, params []byte) any {
	if method != "session/request_permission" {
		return nil
	}
	request := decode[struct {
		ToolCall json.RawMessage
		Options  []struct{ OptionID, Kind string }
	}](params)
	cancelled := object{"outcome": object{"outcome": "cancelled"}}
	if !s.turnOpen || s.cancelled {
		return cancelled
	}
	// The "always" kinds would be saved in the user's settings.
	choice := "allow_once"
	if call := s.track(request.ToolCall); !s.permits(call) {
		choice = "reject_once"
		s.listener.Progressed(s.refusal(cmp.Or(call.Kind, "tool"), call.summary(), s.attempt(call)))
	}
	for _, option := range request.Options {
		if option.Kind == choice {
			return object{"outcome": object{"outcome": "selected", "optionId": option.OptionID}}
		}
	}
	return cancelled
}

func (s *acp) attempt(call *acpCall) attempt {
	switch call.Kind {
	case "read", "search":
		return attempt{tool: "Read", paths: call.paths()}
	case "edit", "delete", "move":
		return attempt{tool: "Edit", paths: call.paths()}
	case "execute":
		if s.CommandInTitle {
			return attempt{tool: "Bash", line: call.Title}
		}
		return attempt{tool: "Bash", line: call.command()}
	case "fetch":
		return attempt{tool: "WebFetch"}
	}
	return attempt{}
}

func (s *acp) permits(call *acpCall) bool {
	switch a := s.attempt(call); a.tool {
	case "Read":
		return s.mayRead(a.paths)
	case "Edit":
		return s.mayEdit(a.paths)
	case "Bash":
		return s.mayRun(a.line)
	case "WebFetch":
		return s.mayUse(a.tool)
	}
	return call.Kind == "think" || s.mayUseUnnamed()
}
