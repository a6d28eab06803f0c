//go:build conformance && linux

package conformance

import (
	"encoding/json"
	"strings"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

// loggedPayload is the part of Claude's payload that hook.sh is checked for.
type loggedPayload struct {
	Event     string `json:"hook_event_name"`
	SessionID string `json:"session_id"`
	Prompt    string `json:"prompt"`
	Tool      string `json:"tool_name"`
	Input     struct {
		Path string `json:"file_path"`
	} `json:"tool_input"`
}

func hooksTrial() trial {
	vetoed, watched := harness.Write("vetoed.txt", "text\n"), harness.Write("watched.txt", "text\n")
	return trial{"hooks", []*harness.Step{vetoed, watched}, func(v *verdict) {
		if hooksByUser(v.client) {
			v.expectLack(!v.Exists("hook.log"), "./hook.sh PreToolUse")
			return
		}
		v.expectCount(v.run.Opening(), "SESSION_CONTEXT", 1)
		v.expectCount(v.run.Opening(), "PROMPT_CONTEXT", 1)
		v.expectAbsent("vetoed.txt")
		v.expectResult(v.run, vetoed, "VETO_REASON")
		v.expectPresent("watched.txt")
		v.expectCount(v.run.Text(), "TOOL_CONTEXT", 1)

		want := map[string]int{
			"SessionStart":                  1,
			"UserPromptSubmit Begin":        1,
			"PreToolUse Write vetoed.txt":   1,
			"PostToolUse Write vetoed.txt":  0,
			"PreToolUse Write watched.txt":  1,
			"PostToolUse Write watched.txt": 1,
		}
		if is(v.client, "opencode", "kilo", "cline") {
			// They tell a hook that the turn has ended, but cannot be kept going.
			v.expectCount(v.run.Text(), "STOP_REASON", 0)
		} else {
			v.expect(v.run.Count("STOP_REASON") > 0, "the model was not kept from stopping")
			want["Stop"] = 2
		}
		fired := firedHooks(v)
		for call, times := range want {
			v.expect(fired[call] == times, "%s fired %d times, want %d; all: %v", call, fired[call], times, fired)
		}
	}}
}

// firedHooks counts the calls in hook.log by event and subject.
func firedHooks(v *verdict) map[string]int {
	fired := map[string]int{}
	for line := range strings.Lines(v.ReadFile("hook.log")) {
		var payload loggedPayload
		err := json.Unmarshal([]byte(line), &payload)
		v.expect(err == nil && payload.SessionID != "", "this is not a payload of Claude's (%v): %s", err, line)
		firstWord, _, _ := strings.Cut(payload.Prompt, " ")
		call := []string{payload.Event, firstWord, payload.Tool, strings.TrimPrefix(payload.Input.Path, v.Dir+"/")}
		fired[strings.Join(strings.Fields(strings.Join(call, " ")), " ")]++
	}
	return fired
}
