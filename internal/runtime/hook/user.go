package hook

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A userHook is a command with what hooks.yaml says about it. The command
// itself, or its digest, always comes from the entry, which the client has had reviewed.
type userHook struct {
	command  string
	matchers []spec.Matcher
	deadline time.Time
}

// resolveNames adds the commands that the entry gives by name. One that the policy
// lacks may be a gate, so a tool call does not go on without it.
func (a *adapter) resolveNames(e *Event) (reply Reply) {
	for _, name := range a.Names {
		if command, found := callback.Resolve(name, e.Name, e.Policy.Hooks); found {
			a.Commands = append(a.Commands, command)
			continue
		}
		problem := fmt.Sprintf("the hook %s is not in %s. Run %s, then restart the client.",
			name, trellisdir.Policy, e.generateCommand())
		if e.Name == PreToolUse {
			reply.Deny = "trellis-gen cannot check this call: " + problem
		} else {
			a.logf("%s", problem)
		}
	}
	return reply
}

func (e *Event) userHook(command string) userHook {
	hook := userHook{command: command}
	var timeout time.Duration
	for _, declared := range e.Policy.Hooks {
		if declared.Event == e.Name && declared.Command == command && declared.Targets(e.entryPlatform) {
			hook.matchers = append(hook.matchers, declared.Matcher)
			timeout = max(timeout, declared.Timeout())
		}
	}
	timeout = cmp.Or(timeout, spec.Hook{Event: e.Name}.Timeout())
	// Clients disagree on what their own timeout means, so ours comes first.
	hook.deadline = time.Now().Add(timeout - min(timeout/10, time.Second))
	return hook
}

// hookDir is where users' hooks run: the project's root, in the worktree that the
// conversation is in. So a hook that asks git sees the conversation's branch and files.
func (e *Event) hookDir() string {
	home, here := git.Locate(e.Root), git.Locate(e.Dir)
	if !here.SameRepository(home) {
		return e.Root
	}
	if dir := filepath.Join(here.Top, strings.TrimPrefix(e.Root, home.Top)); fsx.IsFolder(dir) {
		return dir
	}
	return here.Top
}

func (h userHook) matches(names ...string) bool {
	return len(h.matchers) == 0 || slices.ContainsFunc(h.matchers, func(m spec.Matcher) bool {
		return m == "" || slices.ContainsFunc(names, m.Matches)
	})
}

// matchesAgent also knows an agent under the name that its client has for it.
func (h userHook) matchesAgent(e *Event) bool {
	return h.matches(e.Agent) || slices.ContainsFunc(h.matchers, func(m spec.Matcher) bool {
		return slices.ContainsFunc(strings.Split(string(m), "|"), func(name string) bool {
			return name != "" && e.Platform.AgentName(name) == e.Agent
		})
	})
}

// relay runs a user's hook with the client's own payload, and passes its answer on unchanged.
func (a *adapter) relay(e *Event, command string) Output {
	hook := e.userHook(command)
	if len(e.payloadsFor(hook)) == 0 {
		return Output{}
	}
	out, err := hook.run(e, a.payload)
	if err != nil {
		out = Output{Exit: 1, Stderr: err.Error() + "\n"}
	}
	// Before a tool call the entry's command line hides the exit code, so it is turned into a reply.
	if e.Name != PreToolUse || out.Exit == 0 {
		return out
	}
	if answer := readAnswer(e.Name, command, out); answer.Deny != "" || answer.Ask != "" {
		return e.answer(answer)
	}
	notice := fmt.Sprintf("The hook `%s` failed with exit status %d: %s", command, out.Exit, strings.TrimSpace(out.Stderr))
	return Output{Stdout: encode(object{"systemMessage": notice}) + "\n"}
}

// runUserHook runs a user's hook as Claude would: once for each file of a patch.
func (a *adapter) runUserHook(e *Event, command string) Reply {
	hook := e.userHook(command)
	var reply Reply
	for _, payload := range e.payloadsFor(hook) {
		out, err := hook.run(e, payload)
		if err != nil {
			a.logf("%s: %v", command, err)
			break
		}
		if out.Exit != 0 && out.Exit != blockingExit {
			a.logf("%s: exit status %d: %s", command, out.Exit, strings.TrimSpace(out.Stderr))
		}
		answer := readAnswer(e.Name, command, out)
		if strings.Contains(reply.Context, answer.Context) {
			answer.Context = ""
		}
		if reply.add(answer); reply.Deny != "" && e.Name == PreToolUse {
			break
		}
	}
	return reply
}

// payloadsFor returns the event as canonical payloads, if the hook's matcher selects them.
func (e *Event) payloadsFor(hook userHook) []object {
	payload := e.canonicalPayload()
	switch {
	case e.Name == SessionStart && !hook.matches(e.Source), e.Name == SubagentStart && !hook.matchesAgent(e):
		return nil
	case e.Tool == nil: // the hook may block, so it runs even if we cannot read the call
		return []object{payload}
	}
	var payloads []object
	for _, call := range e.Tool.callsByFile() {
		if hook.matches(append([]string{call.Name, e.Tool.native}, call.names...)...) {
			payload := maps.Clone(payload)
			payload["tool_name"], payload["tool_input"] = call.Name, call.Input
			payloads = append(payloads, payload)
		}
	}
	return payloads
}

func (e *Event) canonicalPayload() object {
	payload := object{"session_id": e.Session, "transcript_path": e.Transcript, "cwd": e.Dir, "hook_event_name": e.Name}
	for _, key := range []string{"permission_mode", "tool_use_id", "tool_response", "last_assistant_message"} {
		if value := e.payload.value(key); value != nil {
			payload[key] = value
		}
	}
	if e.Agent != "" {
		payload["agent_id"], payload["agent_type"] = e.payload.text("agent_id"), e.Agent
	}
	switch e.Name {
	case SessionStart:
		payload["source"] = e.Source
	case UserPromptSubmit:
		payload["prompt"] = e.Prompt
	case Stop:
		payload["stop_hook_active"] = e.Repeated
	}
	return payload
}

// callsByFile splits a call that changes several files into one call for each.
func (t *ToolCall) callsByFile() []ToolCall {
	editsList := t.Name == "Edit" && t.Input["new_string"] == nil
	if len(t.Changes) == 0 || !t.patch && !editsList {
		return []ToolCall{*t}
	}
	var paths []string
	byPath := map[string][]Change{}
	for _, change := range t.Changes {
		if byPath[change.Path] == nil {
			paths = append(paths, change.Path)
		}
		byPath[change.Path] = append(byPath[change.Path], change)
	}
	calls := make([]ToolCall, len(paths))
	for i, path := range paths {
		var before, after []string
		for _, change := range byPath[path] {
			before, after = append(before, change.Old), append(after, change.Content)
		}
		calls[i] = ToolCall{Name: "Edit", Input: object{
			"file_path": path, "old_string": strings.Join(before, "\n"), "new_string": strings.Join(after, "\n"),
		}}
		if slices.ContainsFunc(byPath[path], func(c Change) bool { return c.Whole }) {
			calls[i] = ToolCall{Name: "Write", Input: object{"file_path": path, "content": strings.Join(after, "\n")}}
		}
	}
	return calls
}

// blockingExit is the exit code with which a hook refuses.
const blockingExit = 2

// readAnswer reads a hook's answer as Claude does. A refusal that it printed counts
// whatever its exit code is.
func readAnswer(event Name, command string, out Output) Reply {
	printed := readPrinted(event, command, out.Stdout)
	switch {
	case out.Exit == 0:
		return printed
	case out.Exit == blockingExit && canRefuse(event):
		return Reply{Deny: cmp.Or(strings.TrimSpace(out.Stderr), printed.Deny, refusalBy(command))}
	}
	return Reply{Deny: printed.Deny, Ask: printed.Ask}
}

func canRefuse(event Name) bool { return event != SessionStart && event != SubagentStart }

func refusalBy(command string) string { return "The hook `" + command + "` refused this." }

// readPrinted reads what a hook wrote to stdout. A grant is left out.
func readPrinted(event Name, command, stdout string) Reply {
	refusal := refusalBy(command)
	stdout = strings.TrimSpace(strings.TrimPrefix(stdout, "\ufeff"))
	values := decodeObject(stdout)
	if values == nil && (event == SessionStart || event == UserPromptSubmit) {
		return Reply{Context: stdout}
	}
	answer := fields{values: values}
	nested, _ := values["hookSpecificOutput"].(object)
	specific := fields{values: nested}
	reply := Reply{Context: specific.text("additionalContext")}
	switch halt := values["continue"] == false; {
	case halt && canRefuse(event) && event != Stop:
		reply.Deny = cmp.Or(answer.text("stopReason"), refusal)
	case !halt && canRefuse(event) && answer.text("decision") == "block":
		reply.Deny = cmp.Or(answer.text("reason"), refusal)
	}
	if event == PreToolUse {
		reply.Input, _ = nested["updatedInput"].(object)
		switch reason := specific.text("permissionDecisionReason"); specific.text("permissionDecision") {
		case "deny":
			reply.Deny = cmp.Or(reason, refusal)
		case "ask":
			reply.Ask = cmp.Or(reason, "The hook `"+command+"` wants this confirmed.")
		}
	}
	return reply
}
