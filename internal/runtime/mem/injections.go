package mem

import (
	"bytes"
	"strings"
)

// injected reports whether a client or a hook, not the user, writes the
// blocks of this tag into prompts.
func injected(tag string) bool {
	switch tag {
	case "system-reminder", "command-message", "task-notification", "user-prompt-submit-hook",
		"local-command-stdout", "local-command-stderr", "local-command-caveat", "bash-stdout", "bash-stderr",
		"ide_opened_file", "ide_selection", "environment_context", "user_instructions", "INSTRUCTIONS",
		"turn_aborted", "subagent_notification", "user_shell_command", "hook_prompt", "skill",
		"workflow-state", "session-context", "current-state", "task-status", "guidelines", "ready":
		return true
	}
	return strings.HasPrefix(tag, "trellis-")
}

// wrapsTyping reports whether a client puts this tag around what the user typed.
func wrapsTyping(tag string) bool {
	return tag == "command-name" || tag == "command-args" || tag == "bash-input"
}

// withoutInjections leaves what the user typed of a prompt. A tag that is
// never closed is the user's own text.
func withoutInjections(prompt []byte) []byte {
	if bytes.HasPrefix(prompt, []byte("# AGENTS.md instructions")) {
		return nil
	}
	var typed []byte
	var unclosed map[string]bool
	kept := 0
	for at := 0; ; {
		next := bytes.IndexByte(prompt[at:], '<')
		if next < 0 {
			break
		}
		start := at + next
		at = start + 1
		tag := tagName(prompt[at:])
		if !injected(string(tag)) && !wrapsTyping(string(tag)) || unclosed[string(tag)] {
			continue
		}
		inside, after, closed := bytes.Cut(prompt[at:], []byte("</"+string(tag)+">"))
		if !closed {
			if unclosed == nil {
				unclosed = map[string]bool{}
			}
			unclosed[string(tag)] = true
			continue
		}
		typed = append(typed, prompt[kept:start]...)
		if wrapsTyping(string(tag)) {
			_, inside, _ = bytes.Cut(inside, []byte(">"))
			typed = append(append(bytes.TrimSpace(typed), ' '), inside...)
		}
		at = len(prompt) - len(after)
		kept = at
	}
	if kept == 0 {
		return prompt
	}
	return append(typed, prompt[kept:]...)
}

// tagName returns the name with which afterBracket begins, if a tag can have it.
func tagName(afterBracket []byte) []byte {
	const longest = 30
	for i, b := range afterBracket[:min(len(afterBracket), longest)] {
		if b == '>' || b == ' ' {
			return afterBracket[:i]
		}
	}
	return nil
}
