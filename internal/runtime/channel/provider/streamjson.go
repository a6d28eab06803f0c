package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/trellis-gen/trellis-gen/spec"
)

// streamJSON is the protocol of Claude Code's -p mode.
type streamJSON struct {
	Options
	conn     *Conn
	listener Listener

	sessionID string
	requests  int
	// The handshake is over when either of these is set.
	ready        bool
	startFailure error
	said         bool // whether the client has sent any text in this turn
}

func newStreamJSON(options Options) *streamJSON {
	return &streamJSON{Options: options, sessionID: cmp.Or(options.Resume, uuid.NewString())}
}

func (s *streamJSON) Arguments() []string {
	args := []string{"--session-id", s.sessionID}
	if s.Resume != "" {
		// Without the second option, the client reuses the system prompt of the earlier run.
		args = []string{"--resume", s.Resume, "--system-prompt-snapshot", "off"}
	}
	args = append(args, "--append-system-prompt-file", s.PromptFile)
	// A sub-agent would have tools of its own, and end in a turn of its own.
	denied := slices.Concat([]spec.Tool{{Name: "Agent"}}, s.Deny, s.Tools.Deny)
	args = append(args, s.ruleArguments("--disallowedTools", spec.Deny, denied)...)
	if s.Sandbox == WorkspaceWrite {
		// The client drops the allow rules of a folder that it does not trust.
		args = append(args, s.ruleArguments("--allowedTools", spec.Allow, s.Allow)...)
	}
	if !s.Tools.Listed {
		return args
	}
	var builtin []string
	for _, tool := range s.Tools.Allow {
		if !isMCP(tool) && !slices.Contains(builtin, tool.Name) {
			builtin = append(builtin, tool.Name)
		}
	}
	if !slices.ContainsFunc(s.Tools.Allow, isMCP) {
		args = append(args, "--strict-mcp-config")
	}
	return append(args, "--tools", strings.Join(builtin, ","))
}

func (s *streamJSON) ruleArguments(flag string, effect spec.Effect, rules []spec.Tool) []string {
	var args []string
	for _, tool := range rules {
		for _, rule := range (spec.Permission{Effect: effect, Tool: tool}).Expanded() {
			// On the command line a path starts at the client's folder, not the project's.
			path, hasPath := rule.Path(), (rule.Name == "Read" || rule.Name == "Edit") && rule.Scope != ""
			if hasPath && path.Base == spec.FromProject && s.Dir != s.Root {
				absolute := filepath.ToSlash(filepath.Join(s.Root, path.Glob))
				rule.Scope = string(spec.FromFilesystem) + strings.TrimPrefix(absolute, "/")
			}
			args = append(args, flag+"="+rule.String())
		}
	}
	return args
}

func (s *streamJSON) Open(ctx context.Context, conn *Conn, listener Listener) error {
	s.conn, s.listener = conn, listener
	request := object{"subtype": "initialize"}
	if s.Tools.Listed {
		// --tools says nothing of MCP tools, and grants a scoped tool whole.
		request["hooks"] = object{"PreToolUse": []object{{"hookCallbackIds": []string{"agent-limits"}}}}
	}
	s.request(request)
	answered := func() bool { return s.ready || s.startFailure != nil }
	if err := conn.pump(ctx, s.Receive, answered); err != nil || s.startFailure != nil {
		return cmp.Or(s.startFailure, err)
	}
	listener.Identified(s.sessionID, false)
	return nil
}

func (s *streamJSON) request(request object) {
	s.requests++
	s.conn.send(object{"type": "control_request", "request_id": "r" + strconv.Itoa(s.requests), "request": request})
}

func (s *streamJSON) Prompt(text string) {
	s.said = false
	s.conn.send(object{"type": "user", "message": object{"role": "user", "content": text}})
}

func (s *streamJSON) Interrupt() { s.request(object{"subtype": "interrupt"}) }

type streamMessage struct {
	Type, Subtype string
	SessionID     string `json:"session_id"`
	// An assistant's message.
	Message struct {
		Content []struct {
			Type, Text, Name string
			Input            json.RawMessage
		}
	}
	APIError bool `json:"is_api_error_message"`
	// A turn's result.
	IsError    bool `json:"is_error"`
	Result     string
	Errors     []string
	DurationMS float64    `json:"duration_ms"`
	CostUSD    float64    `json:"total_cost_usd"`
	NumTurns   int        `json:"num_turns"`
	Denials    []toolCall `json:"permission_denials"`
	ModelUsage map[string]struct {
		InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64
	}
	// Control messages.
	RequestID string `json:"request_id"`
	Request   struct {
		Subtype string
		Input   toolCall
	}
	Response struct{ Subtype, Error string }
}

type toolCall struct {
	Name  string          `json:"tool_name"`
	Input json.RawMessage `json:"tool_input"`
}

type toolInput struct {
	Command, Path, URL, Skill string
	File                      string `json:"file_path"`
	Notebook                  string `json:"notebook_path"`
}

func (c toolCall) attempt() attempt {
	input := decode[toolInput](c.Input)
	return attempt{tool: c.Name, line: input.Command, paths: []string{cmp.Or(input.File, input.Notebook, input.Path, ".")}}
}

func (s *streamJSON) Receive(line []byte) {
	m := decode[streamMessage](line)
	switch m.Type {
	case "control_response":
		if !s.ready && m.Response.Subtype == "error" {
			s.startFailure = errors.New(m.Response.Error)
		}
		s.ready = true
	case "control_request":
		s.answer(&m)
	case "system":
		if m.Subtype == "init" && m.SessionID != "" && m.SessionID != s.sessionID {
			s.sessionID = m.SessionID
			s.listener.Identified(s.sessionID, false)
		}
	case "assistant":
		s.hear(&m)
	case "result":
		s.finish(&m)
	}
}

func (s *streamJSON) hear(m *streamMessage) {
	for _, block := range m.Message.Content {
		switch {
		case block.Type == "tool_use":
			s.listener.Progressed(s.describe(block.Name, string(block.Input), toolCall{block.Name, block.Input}.attempt()))
		case block.Type == "text" && !m.APIError: // the result repeats an error
			s.said = true
			s.listener.Said(block.Text)
		}
	}
}

func (s *streamJSON) finish(m *streamMessage) {
	result := Result{Duration: time.Duration(m.DurationMS * float64(time.Millisecond)), CostUSD: m.CostUSD, Rounds: m.NumTurns}
	for _, used := range m.ModelUsage {
		result.Tokens += used.InputTokens + used.OutputTokens + used.CacheReadInputTokens + used.CacheCreationInputTokens
	}
	if m.IsError {
		result.Failure = cmp.Or(m.Result, strings.Join(m.Errors, "; "), m.Subtype, "the turn failed")
	}
	if !s.ready {
		s.startFailure = errors.New(cmp.Or(result.Failure, "the client ended before it began"))
		return
	}
	for _, denied := range m.Denials {
		s.listener.Progressed(s.refusal(denied.Name, string(denied.Input), denied.attempt()))
	}
	if !s.said && !m.IsError {
		s.listener.Said(m.Result)
	}
	s.listener.TurnEnded(result)
}

func (s *streamJSON) answer(m *streamMessage) {
	response := object{"subtype": "success", "request_id": m.RequestID, "response": object{}}
	switch {
	case m.Request.Subtype == "can_use_tool":
		response["response"] = object{"behavior": "deny", "message": "A channel worker has nobody to ask for permission."}
	case m.Request.Subtype != "hook_callback":
		response = object{"subtype": "error", "request_id": m.RequestID, "error": "a channel worker has nobody to answer this"}
	case !s.withinLimits(m.Request.Input):
		response["response"] = object{"hookSpecificOutput": object{
			"hookEventName": "PreToolUse", "permissionDecision": "deny",
			"permissionDecisionReason": "This is beyond the tools of your role.",
		}}
	}
	s.conn.send(object{"type": "control_response", "response": response})
}

// withinLimits holds a call to the agent's own list. The client then applies
// the sandbox.
func (s *streamJSON) withinLimits(call toolCall) bool {
	input := decode[toolInput](call.Input)
	if call.Name != "Bash" || s.Has(Shell) {
		return s.grants(call.Name) && s.inScope(call.Name, cmp.Or(input.File, input.Notebook, input.Path, input.URL, input.Skill))
	}
	return s.agentMayRun(input.Command)
}
