package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// appServer is the protocol of `codex app-server`.
type appServer struct {
	Options
	rpc
	listener Listener

	threadID string
	turns    int
	turnOpen bool
	turnID   string // empty until the server has sent the open turn's id
	// cancelled is set by an interrupt that came before turnID was known.
	cancelled bool
	// briefing goes before the next turn's text.
	briefing string
	// changes holds the paths of the patch under way, since the request to approve it
	// does not list them.
	changes map[string][]string
	tokens  int64
	// unreported holds, by their ids, the model's calls for which the server has reported no command.
	unreported map[string]rawCall
}

func (s *appServer) Arguments() []string { return nil }

func (s *appServer) Open(ctx context.Context, conn *Conn, listener Listener) error {
	s.rpc, s.listener = rpc{conn: conn, notified: s.hear, asked: s.decide}, listener
	s.unreported = map[string]rawCall{}
	hello := object{"clientInfo": clientInfo(), "capabilities": object{"experimentalApi": true}} // for the raw events
	server, err := call[serverInfo](ctx, &s.rpc, "initialize", hello)
	if err != nil {
		return err
	}
	s.notify("initialized", nil)
	overrides, err := s.inspect(ctx, server)
	if err != nil {
		return err
	}
	prompt, err := s.systemPrompt()
	if err != nil {
		return err
	}
	method, params := s.threadRequest(prompt, overrides)
	started, err := call[struct {
		Thread                  struct{ ID string }
		Sandbox                 struct{ Type string }
		ActivePermissionProfile struct{ ID string }
	}](ctx, &s.rpc, method, params)
	switch {
	case err != nil:
		return err
	case started.Thread.ID == "":
		return errors.New(method + " named no thread")
	case s.Sandbox == ReadOnly && started.Sandbox.Type != "readOnly",
		overrides[profileKey] != nil && started.ActivePermissionProfile.ID != sealedProfile:
		return errors.New("the client did not confirm the read-only sandbox")
	}
	s.threadID = started.Thread.ID
	listener.Identified(s.threadID, true)
	return nil
}

func (s *appServer) threadRequest(prompt string, overrides object) (method string, params object) {
	params = object{"approvalPolicy": "never", "config": overrides, "experimentalRawEvents": true}
	if overrides[profileKey] == nil { // a sandbox would replace the profile
		params["sandbox"] = s.Sandbox
	}
	// If a thread that may write names its folder, the server saves that folder as
	// trusted, and we never give trust for the user. A thread that names none works in
	// the folder that the server was started in.
	if !s.Untrusted || s.Sandbox == ReadOnly {
		params["cwd"] = s.Dir
	}
	if s.asksFirst() {
		params["approvalPolicy"], params["approvalsReviewer"] = "untrusted", "user"
	}
	if s.Model != "" {
		params["model"] = s.Model
	}
	if s.Resume == "" {
		params["developerInstructions"] = prompt
		return "thread/start", params
	}
	// A resumed thread keeps its first instructions.
	s.briefing = prompt
	params["threadId"], params["excludeTurns"] = s.Resume, true
	return "thread/resume", params
}

// asksFirst reports whether the client must ask before each command. That is so for
// an agent without a shell: the client reads files through its shell, so the tool
// stays, and we approve only the commands that read.
func (s *appServer) asksFirst() bool { return !s.Has(Shell) && s.Sandbox != ReadOnly }

func (s *appServer) Prompt(text string) {
	s.turnOpen, s.turnID, s.cancelled = true, "", false
	s.turns++
	input := textParts(s.briefing, text)
	s.briefing = ""
	turn := s.turns
	s.begin("turn/start", object{"threadId": s.threadID, "input": input}, func(result []byte, err error) {
		switch {
		case !s.turnOpen || turn != s.turns:
		case err != nil:
			s.end(err.Error())
		default:
			s.named(decode[appServerNotice](result).Turn.ID)
		}
	})
}

func (s *appServer) named(turnID string) {
	if s.turnOpen && s.turnID == "" {
		if s.turnID = turnID; s.cancelled {
			s.Interrupt()
		}
	}
}

func (s *appServer) Interrupt() {
	if s.cancelled = true; s.turnID != "" {
		s.begin("turn/interrupt", object{"threadId": s.threadID, "turnId": s.turnID}, func([]byte, error) {})
	}
}

func (s *appServer) end(failure string) {
	s.turnOpen = false
	s.listener.TurnEnded(Result{Failure: failure, Tokens: s.tokens})
}

type appServerNotice struct {
	ThreadID, ItemID, Command string
	Turn                      struct {
		ID, Status string
		Error      struct{ Message string }
	}
	TokenUsage struct{ Total struct{ TotalTokens int64 } }
	// Run is a hook's.
	Run struct {
		EventName, Status string
		Entries           []struct{ Text string }
	}
	Item struct {
		ID, Type, Text, Command, Query, Server, Tool string
		Status, AggregatedOutput                     string
		Arguments                                    json.RawMessage
		Changes                                      []struct {
			Path string
			Kind struct {
				MovePath string `json:"move_path"`
			}
		}
	}
}

func (s *appServer) hear(method string, params []byte) {
	if strings.HasSuffix(strings.ToLower(method), "delta") {
		return
	}
	notice := decode[appServerNotice](params)
	if notice.ThreadID != s.threadID {
		return
	}
	switch method {
	case "turn/started":
		s.named(notice.Turn.ID)
	case "item/started":
		s.began(&notice)
	case "item/completed":
		s.completed(&notice)
	case "rawResponseItem/completed":
		s.hearRaw(decode[struct{ Item rawItem }](params).Item)
	case "hook/completed":
		if run := notice.Run; run.Status == "blocked" && strings.EqualFold(run.EventName, "PreToolUse") {
			reason := byHook
			if len(run.Entries) > 0 {
				reason = run.Entries[0].Text
			}
			s.listener.Progressed(refused(step("tool", ""), reason))
		}
	case "thread/tokenUsage/updated":
		s.tokens = notice.TokenUsage.Total.TotalTokens
	case "turn/completed":
		if !s.turnOpen || s.turnID != "" && notice.Turn.ID != s.turnID {
			return
		}
		failure := cmp.Or(notice.Turn.Error.Message, "the turn ended as "+notice.Turn.Status)
		if notice.Turn.Status == "completed" {
			failure = ""
		}
		s.end(failure)
	}
}

func (s *appServer) began(notice *appServerNotice) {
	switch item := notice.Item; item.Type {
	case "commandExecution":
		delete(s.unreported, item.ID)
		s.listener.Progressed(step("shell", item.Command))
	case "webSearch":
		s.listener.Progressed(step("web_search", item.Query))
	case "mcpToolCall":
		s.listener.Progressed(step("mcp__"+item.Server+"__"+item.Tool, string(item.Arguments)))
	case "fileChange":
		var paths []string
		for _, change := range item.Changes {
			if paths = append(paths, change.Path); change.Kind.MovePath != "" {
				paths = append(paths, change.Kind.MovePath)
			}
		}
		s.changes = map[string][]string{item.ID: paths}
		s.listener.Progressed(s.describe("apply_patch", strings.Join(paths, " "), attempt{tool: "Edit", paths: paths}))
	}
}

func (s *appServer) completed(notice *appServerNotice) {
	switch item := notice.Item; {
	case item.Type == "agentMessage":
		s.listener.Said(item.Text)
	case item.Type == "commandExecution" && stoppedBySandbox(item.AggregatedOutput):
		// These words in a script's output are now accounted for.
		maps.DeleteFunc(s.unreported, func(_ string, call rawCall) bool { return call.isScript })
		if item.Status == "failed" {
			s.refusedBySandbox(item.Command)
		}
	}
}

// decide answers an approval. What is approved may leave the sandbox, so no
// command passes that could change anything.
func (s *appServer) decide(method string, params []byte) any {
	request := decode[appServerNotice](params)
	var approved bool
	var refusal eventlog.Call
	switch method {
	case "item/commandExecution/requestApproval":
		reader := s.Options
		reader.Sandbox = ReadOnly
		approved = reader.mayRun(request.Command)
		refusal = s.refusal("shell", request.Command, attempt{tool: "Bash", line: request.Command})
	case "item/fileChange/requestApproval":
		paths := s.changes[request.ItemID]
		approved = s.mayEdit(paths)
		refusal = s.refusal("apply_patch", strings.Join(paths, " "), attempt{tool: "Edit", paths: paths})
	default:
		return nil
	}
	if approved && s.asksFirst() {
		return object{"decision": "accept"}
	}
	s.listener.Progressed(refusal)
	return object{"decision": "decline"}
}
