package hook

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// decode fills the event from the client's payload. It reports false for a
// payload that is not the canonical event at all.
func (e *Event) decode(values object) bool {
	dialect := &e.Platform.Hooks
	payload := fields{values, dialect.Payload}
	e.payload = payload
	e.Session = payload.text("session_id")
	e.Transcript = payload.text("transcript_path")
	e.Prompt = withoutContext(payload.text("prompt"), dialect.ContextTag)
	e.Repeated = isSet(payload.value("stop_hook_active"))
	if e.ContextLimit = dialect.ContextLimit; e.Name == PostToolUse {
		e.ContextLimit = cmp.Or(dialect.ResultLimit, e.ContextLimit)
	}
	// CodeBuddy gives the main conversation an agent type too, but no id.
	if id := payload.text("agent_id"); id != dialect.MainAgent {
		e.AgentID = id
	}
	e.InSubagent = e.AgentID != ""
	fired := payload.text("hook_event_name")
	e.Failed = fired != "" && fired == dialect.FailureEvent
	if e.InSubagent || e.Name == SubagentStart {
		e.Agent = payload.text("agent_type")
	}
	if field, ok := dialect.SkipWhen[e.Name]; ok && isSet(values[field]) {
		return false
	}
	if field, ok := dialect.SkipUnless[e.Name]; ok && values[field] == "" {
		return false
	}
	switch e.Name {
	case PreToolUse, PostToolUse:
		e.Tool = readTool(e, payload)
		return e.Tool == nil || !slices.Contains(dialect.Wrappers, e.Tool.native)
	case SubagentStart:
		return e.decodeLaunch(readTool(e, payload))
	case SessionStart:
		if e.Source = payload.text("source"); !slices.Contains([]string{"resume", "compact", "clear", "fork"}, e.Source) {
			e.Source = "startup"
		}
		if fired != "" && fired == dialect.CompactEvent {
			e.Source = "compact"
		}
		seconds, _ := payload.value("seconds_since_last_response").(json.Number)
		e.SinceResponse, _ = time.ParseDuration(string(seconds) + "s")
	}
	// Some clients also fire a conversation's events inside its sub-agents.
	return !e.InSubagent
}

// withoutContext returns the prompt as the user typed it.
func withoutContext(prompt, tag string) string {
	if _, typed, found := strings.Cut(prompt, "</"+tag+">"); found && tag != "" && strings.HasPrefix(prompt, "<"+tag+">") {
		return strings.TrimPrefix(typed, "\n\n")
	}
	return prompt
}

// decodeLaunch treats the tool call that launches a sub-agent as its start.
func (e *Event) decodeLaunch(call *ToolCall) bool {
	if call == nil {
		return true
	}
	e.launch, e.ContextLimit = call, 0
	e.Agent, _ = call.Input["subagent_type"].(string)
	e.Prompt, _ = call.Input["prompt"].(string)
	return call.Name == "Agent"
}

// borrower names the other client that sent a payload, if one did.
func borrower(dialect *platforms.Hooks, payload object) string {
	has := func(key string) bool { _, ok := payload[key]; return ok }
	lacks := func(key string) bool { return !has(key) }
	for _, b := range dialect.Borrowers {
		keysFit := !slices.ContainsFunc(b.Has, lacks) && !slices.ContainsFunc(b.Lacks, has)
		if keysFit && (b.Variable == "" || os.Getenv(b.Variable) != "") {
			return b.Platform
		}
	}
	return ""
}

// conversationDir is the folder that a call's relative paths start from.
func conversationDir(dialect *platforms.Hooks, payload object, processDir string) string {
	dir := shell.Native(processDir, fields{payload, dialect.Payload}.text("cwd"))
	if filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	// Antigravity runs hooks in the folder of its hook file.
	hookDir := string(filepath.Separator) + filepath.Dir(filepath.FromSlash(dialect.Entries.File))
	return cmp.Or(strings.TrimSuffix(processDir, hookDir), processDir)
}
